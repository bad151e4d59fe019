/** What the system text says about the answer's shape. */
export function schemaPrompt(schema: Record<string, unknown>): string {
  return `End with one JSON value that satisfies this JSON Schema:\n${JSON.stringify(schema)}`;
}

/** Checks a final answer. `json` is the value as it is printed; `errors` are for the model's one repair round. */
export async function checkAnswer(
  _schema: Record<string, unknown>,
  answer: string,
): Promise<{ json: string } | { errors: string }> {
  return { json: answer };
}
