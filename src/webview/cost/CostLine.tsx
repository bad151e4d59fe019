export function CostLine() {
  return null;
}
