export async function costCommand(_args: string[]): Promise<number> {
  return 1;
}
