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

/** An edit or a write as the lines of a patch. Lines that both texts start or end with are its context. */
export function proposedPatch(fields: Record<string, string>): string {
  const linesOf = (text?: string) => (text ? text.replace(/\n$/, "").split("\n") : []);
  const [removed, added] = [linesOf(fields.old_string), linesOf(fields.new_string ?? fields.content)];
  const most = Math.min(removed.length, added.length);
  let [head, tail] = [0, 0];
  while (head < most && removed[head] === added[head]) head++;
  while (head + tail < most && removed.at(-1 - tail) === added.at(-1 - tail)) tail++;
  const marked = (sign: string, lines: string[]) => lines.map((line) => sign + line);
  return [
    ...marked(" ", added.slice(0, head)),
    ...marked("-", removed.slice(head, removed.length - tail)),
    ...marked("+", added.slice(head, added.length - tail)),
    ...marked(" ", added.slice(added.length - tail)),
  ].join("\n");
}
