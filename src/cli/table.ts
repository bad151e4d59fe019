import { inert } from "./print";

/** Lines up columns. A heading that starts with `>` is that of a column of numbers, which is set flush right. */
export function table(headings: string[], rows: (string | number)[][]): string {
  const cells = [headings.map((heading) => heading.replace(/^>/, "")), ...rows].map((row) =>
    row.map((cell) => inert(String(cell)).replace(/[\n\t]/g, " ")),
  );
  const widths = headings.map((_, column) =>
    cells.reduce((most, row) => Math.max(most, widthOf(row[column] ?? "")), 0),
  );
  const pad = (cell: string, column: number) => {
    const space = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return headings[column]?.startsWith(">") ? space + cell : cell + space;
  };
  return cells.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** A Chinese character takes two columns. */
function widthOf(text: string): number {
  return text.length + (text.match(/[\u2e80-\ua4cf\uac00-\ud7a3\uff00-\uff60]/g)?.length ?? 0);
}
