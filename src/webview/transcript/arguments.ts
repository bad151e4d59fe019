const FIELD = /"(\w+)"\s*:\s*"((?:[^"\\]+|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*)/g;

/** The string fields of a JSON object that may still be arriving, each as far as it has come. */
export function stringFields(json: string): Record<string, string> {
  const fields: Record<string, string> = {};
  for (const [, name = "", escaped = ""] of json.matchAll(FIELD)) {
    try {
      fields[name] ??= JSON.parse(`"${escaped}"`);
    } catch {
      // A raw line break, which JSON forbids and models sometimes send.
      fields[name] = escaped;
    }
  }
  return fields;
}

/** What a call is about, until its tool has said so. */
export function guessTitle(fields: Record<string, string>): string {
  return fields.file_path ?? fields.command ?? fields.pattern ?? Object.values(fields)[0] ?? "";
}

/** An edit or a write as the lines of a patch. */
export function proposedPatch(fields: Record<string, string>): string {
  const marked = (sign: string, text?: string) =>
    text
      ? text
          .replace(/\n$/, "")
          .split("\n")
          .map((line) => sign + line)
      : [];
  return [...marked("-", fields.old_string), ...marked("+", fields.new_string ?? fields.content)].join("\n");
}
