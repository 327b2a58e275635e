export function RaceAction() {
  return null;
}

export function RaceResult() {
  return null;
}
