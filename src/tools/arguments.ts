import { distance } from "fastest-levenshtein";
import { isRecord, parseJson } from "../json.ts";

/** What other agents call these tools and arguments, and so what models trained on them write. */
const ALIASES: Record<string, string[]> = {
  bash: ["shell", "sh", "run", "exec", "terminal", "executebash", "runcommand", "runshellcommand", "execcommand"],
  read_file: ["read", "view", "cat", "viewfile", "openfile"],
  write_file: ["write", "createfile", "writetofile"],
  edit_file: ["edit", "replace", "strreplace", "replaceinfile"],
  todo_write: ["todo", "todos", "updateplan"],
  subagent: ["task", "agent"],
  fetch_url: ["fetch", "webfetch"],
  command: ["cmd", "script"],
  timeout: ["timeoutseconds"],
  background: ["runinbackground", "isbackground"],
  path: ["file", "filepath", "filename", "absolutepath", "targetfile"],
  offset: ["start", "startline", "linestart"],
  limit: ["lines", "maxlines", "numlines"],
  content: ["text", "filetext", "filecontent"],
  old_str: ["old", "oldstring", "oldtext", "search", "find"],
  new_str: ["new", "newstring", "newtext", "replace", "replacement"],
  items: ["todos", "plan", "tasks"],
  text: ["content", "step", "task", "title"],
  done: ["completed", "status"],
  prompt: ["task", "instructions"],
};

/** Arguments that only say why a call is made, so dropping them changes nothing. */
const IGNORED_ARGUMENTS = new Set([
  "description",
  "explanation",
  "reason",
  "justification",
  "id",
  "priority",
  "activeform",
]);
const TRUE = /^(?:true|yes|1|done|completed?)$/i;
const FALSE = /^(?:false|no|0|pending|in.progress|todo)$/i;

interface Schema {
  type?: unknown;
  properties?: Record<string, unknown>;
  required?: string[];
  items?: unknown;
}

/** The known name that a misspelled or aliased one stands for, if there is exactly one. */
export function resolveName(written: string, known: string[]): string | undefined {
  if (known.includes(written)) return written;
  const plain = simplify(written.replace(/^(?:functions|tools|default_api)[.:]|<\|.*/g, ""));
  const tests: ((name: string) => boolean)[] = [
    (name) => simplify(name) === plain,
    (name) => Object.hasOwn(ALIASES, name) && ALIASES[name]?.includes(plain) === true,
    // A server's tools may differ by a letter and do opposite things, so a typo in one is never guessed at.
    (name) => !name.startsWith("mcp__") && plain.length > 4 && distance(simplify(name), plain) === 1,
  ];
  const matches = tests.map((test) => known.filter(test)).find((names) => names.length > 0);
  return matches?.length === 1 ? matches[0] : undefined;
}

/** Renames near-miss arguments, and fixes their types. What it cannot fix is left for validation to explain. */
export function repairArguments(args: Record<string, unknown>, schema: Schema): Record<string, unknown> {
  const { properties = {} } = schema;
  const free = Object.keys(properties).filter((name) => !Object.hasOwn(args, name));
  const [wrapper, ...others] = Object.keys(args);
  if (wrapper && others.length === 0 && /^(?:arguments|parameters|args|input)$/.test(wrapper) && !properties[wrapper]) {
    const inner = parsed(args[wrapper]);
    if (isRecord(inner)) return repairArguments(inner, schema);
  }

  const fixed = new Map<string, unknown>();
  for (const [written, value] of Object.entries(args)) {
    const unused = free.filter((name) => !fixed.has(name));
    const name = Object.hasOwn(properties, written) ? written : resolveName(written, unused);
    if (name === undefined && IGNORED_ARGUMENTS.has(simplify(written))) continue;
    fixed.set(name ?? written, value);
  }
  const entries = [...fixed].filter(([name, value]) => value !== null || schema.required?.includes(name));
  return Object.fromEntries(entries.map(([name, value]) => [name, coerceValue(value, properties[name])]));
}

/** Fixes types only. For schemas that are not errand's own, where an unknown name may be meant as it is. */
export function coerceTypes(args: Record<string, unknown>, { properties = {} }: Schema): Record<string, unknown> {
  return Object.fromEntries(Object.entries(args).map(([name, value]) => [name, coerceType(value, properties[name])]));
}

function coerceValue(written: unknown, schema: unknown): unknown {
  const value = coerceType(written, schema);
  if (!isRecord(schema)) return value;
  if (Array.isArray(value)) return value.map((item) => coerceValue(item, schema.items));
  if (schema.type !== "object") return value;
  if (isRecord(value)) return repairArguments(value, schema);
  // A bare string stands for an object that needs nothing else.
  const [only, ...more] = (schema as Schema).required ?? [];
  return typeof value === "string" && only && more.length === 0 ? { [only]: value } : value;
}

function coerceType(value: unknown, schema: unknown): unknown {
  const type = isRecord(schema) ? schema.type : undefined;
  if (type === "string" && typeof value === "number") return String(value);
  if (type === "boolean" && (value === 0 || value === 1)) return value === 1;
  if (typeof value !== "string") return value;
  if (type === "boolean") return TRUE.test(value) ? true : FALSE.test(value) ? false : value;
  if (type === "number" || type === "integer") return /^\s*-?\d+(?:\.\d+)?\s*$/.test(value) ? Number(value) : value;
  return type === "array" || type === "object" ? parsed(value) : value;
}

function parsed(value: unknown): unknown {
  return typeof value === "string" && /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : value;
}

function simplify(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, "");
}

type JsonSchema = Record<string, unknown>;

/** Providers refuse the whole request when any tool has one of these at the top of its schema. */
const REFUSED_AT_TOP = ["oneOf", "anyOf", "allOf", "enum", "not"];

/** Somebody else's JSON Schema as a tool's parameters. One that providers would refuse travels inside, under `key`. */
export function parametersFor(
  { $schema: _dialect, ...schema }: JsonSchema,
  key: string,
): { parameters: JsonSchema; isWrapped: boolean } {
  const isWrapped = schema.type !== "object" || REFUSED_AT_TOP.some((keyword) => keyword in schema);
  if (!isWrapped) return { parameters: { properties: {}, ...schema }, isWrapped };
  const inner: unknown = JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', `"$ref":"#/properties/${key}`));
  return { parameters: { type: "object", properties: { [key]: inner }, required: [key] }, isWrapped };
}
