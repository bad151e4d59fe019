export async function undoCommand(_args: string[]): Promise<number> {
  return 1;
}
