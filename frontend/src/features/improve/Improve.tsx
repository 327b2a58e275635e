export function ImproveAction(_: { variant: string }) {
  return null;
}

export function ImproveResult(_: { variant: string }) {
  return null;
}
