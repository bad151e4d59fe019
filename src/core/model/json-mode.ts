interface Schema {
  type?: string | string[];
  enum?: unknown[];
  $ref?: string;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  $defs?: Record<string, Schema>;
  definitions?: Record<string, Schema>;
}

/** Whether a JSON Schema lets its value be an object. */
export function admitsObject(root: Schema): boolean {
  const admits = (schema: Schema, followed: Schema[]): boolean => {
    const inner = (part: Schema) => !followed.includes(part) && admits(part, [...followed, part]);
    const named = (root.$defs ?? root.definitions)?.[schema.$ref?.split("/").at(-1) ?? ""];
    return (
      [schema.type ?? "object"].flat().includes("object") &&
      (schema.enum?.some((value) => value?.constructor === Object) ?? true) &&
      ((schema.anyOf ?? schema.oneOf)?.some(inner) ?? true) &&
      [...(schema.allOf ?? []), ...(named ? [named] : [])].every(inner)
    );
  };
  return admits(root, []);
}
