export function Graders() {
  return null;
}
