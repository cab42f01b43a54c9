type Schema = Record<string, unknown>;

/** Providers refuse the whole request when any tool has one of these at the top of its schema. */
const REFUSED_AT_TOP = ["oneOf", "anyOf", "allOf", "enum", "not"];

/** Somebody else's JSON Schema as a tool's parameters. One that providers would refuse travels inside, under `key`. */
export function parametersFor(
  { $schema: _dialect, ...schema }: Schema,
  key: string,
): { parameters: Schema; isWrapped: boolean } {
  const isWrapped = schema.type !== "object" || REFUSED_AT_TOP.some((keyword) => keyword in schema);
  if (!isWrapped) return { parameters: { properties: {}, ...schema }, isWrapped };
  const inner: unknown = JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"#/properties/${key}`));
  return { parameters: { type: "object", properties: { [key]: inner }, required: [key] }, isWrapped };
}
