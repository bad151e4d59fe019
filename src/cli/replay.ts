export async function replayCommand(_args: string[]): Promise<number> {
  return 1;
}
