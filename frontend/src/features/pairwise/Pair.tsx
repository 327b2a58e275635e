export function PairAction() {
  return null;
}

export function PairResult() {
  return null;
}
