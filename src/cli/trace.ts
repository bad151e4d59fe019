export async function traceCommand(_args: string[]): Promise<number> {
  return 1;
}
