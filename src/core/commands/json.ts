import { clip } from "../clip";

const LARGE = 8000;
/** Parsing more than this would hold up the editor. */
export const MAX_JSON_CHARS = 2_000_000;
const BUDGET = 5000;

/**
 * A large JSON document as counts, shape and samples. Undefined for anything else, and for JSON that is small
 * enough to show whole. The caller says where the whole can be had.
 */
export function reduceJson(text: string): string | undefined {
  if (text.length < LARGE || text.length > MAX_JSON_CHARS || !looksLikeJson(text)) return undefined;
  const value = parse(text);
  if (value === undefined) return undefined;
  const fit = (describe: (depth: number) => string, budget: number) => {
    for (const depth of [6, 4, 3, 2]) {
      const text = describe(depth);
      if (text.length <= budget) return text;
    }
    return clip(describe(1), budget);
  };
  const shape = fit((depth) => describeShape([value], depth), BUDGET * 0.4);
  return `JSON, reduced. Shape: ${shape}\nSample: ${fit((depth) => sample(value, depth), BUDGET * 0.6)}`;
}

export function looksLikeJson(text: string): boolean {
  return /^\s*[[{]/.test(text);
}

/** A number too long for a double, such as an id, is read as text, so that no sample shows a rounded one. */
function parse(text: string): unknown {
  try {
    const exact = /\d{16}/.test(text)
      ? text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.e+-]*/gi, (token) =>
          /^-?\d{16,}$/.test(token) ? `"${EXACT}${token}"` : token,
        )
      : text;
    return JSON.parse(exact);
  } catch {
    return undefined;
  }
}

const EXACT = "\ufdd0";
const MAX_KEYS = 40;
const MAX_CHOICES = 6;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Describes all the values found at one place in the document. */
function describeShape(values: unknown[], depth: number): string {
  const arrays = values.filter(Array.isArray);
  const records = values.filter(isRecord);
  const scalars = values.filter((value) => typeof value !== "object" || value === null);
  const parts = describeScalars(scalars);
  if (records.length > 0) parts.push(describeRecords(records, depth));
  if (arrays.length > 0) {
    const items: unknown[] = [];
    for (const array of arrays) for (const item of array) items.push(item);
    const count = arrays.length === 1 ? items.length : `${items.length} in all`;
    parts.push(items.length === 0 ? "[]" : `[${count} × ${depth > 0 ? describeShape(items, depth - 1) : "…"}]`);
  }
  return parts.join("|");
}

/** A field with few values is counted by value, which is how one failure among a thousand passes shows. */
function describeScalars(values: unknown[]): string[] {
  const counts = new Map<unknown, number>();
  for (const value of values) if (counts.size <= MAX_CHOICES) counts.set(value, (counts.get(value) ?? 0) + 1);
  if (counts.size <= MAX_CHOICES && values.length > counts.size * 2) {
    return [...counts].map(([value, count]) => `${sample(value, 0)}×${count}`);
  }
  return [...new Set(values.map((value) => (value === null ? "null" : isExact(value) ? "number" : typeof value)))];
}

const isExact = (value: unknown): value is string => typeof value === "string" && value.startsWith(EXACT);

function describeRecords(records: Record<string, unknown>[], depth: number): string {
  const fields = new Map<string, unknown[]>();
  for (const record of records) {
    for (const key in record) (fields.get(key) ?? fields.set(key, []).get(key))?.push(record[key]);
  }
  if (depth === 0) return `{${fields.size} keys}`;
  if (fields.size > MAX_KEYS) return `{${fields.size} keys: ${describeShape([...fields.values()].flat(), depth - 1)}}`;
  const described = [...fields].map(
    ([key, values]) =>
      `${clip(key, 80)}${values.length < records.length ? "?" : ""}: ${describeShape(values, depth - 1)}`,
  );
  return `{${described.join(", ")}}`;
}

function sample(value: unknown, depth: number): string {
  if (isExact(value)) return value.slice(EXACT.length);
  if (typeof value === "string") return JSON.stringify(clip(value, 240));
  if (typeof value !== "object" || value === null) return String(value);
  const list = Array.isArray(value);
  const keys = Object.keys(list ? value.slice(0, 3) : value);
  const count = list ? value.length : keys.length;
  const shown = keys.slice(0, depth === 0 ? 0 : count > MAX_KEYS ? 3 : MAX_KEYS);
  const parts = shown.map((key) => (list ? "" : `${sample(key, 0)}:`) + sample(Reflect.get(value, key), depth - 1));
  if (shown.length < count) parts.push(`…${count - shown.length} more`);
  return list ? `[${parts}]` : `{${parts}}`;
}
