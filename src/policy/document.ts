import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLError,
} from "yaml";
import { messageOf, SetupError } from "../errors.ts";
import { quote } from "./suggest.ts";

const MAX_POLICY_BYTES = 1_000_000;
const MAX_ALIASES = 200;

/** Stray characters that a policy picks up when it is copied from a web page or a chat. */
const PASTED: [RegExp, string][] = [
  [/^```/m, "this is a Markdown code fence. Remove the lines that start with ```."],
  [
    /^ *(?:[\u00A0\u2000-\u200B\u202F\u3000]+ *(?:[\w-]+:|- )|(?:[\w-]+:|-)[\u00A0\u2000-\u200B\u202F\u3000])/m,
    "this line has a no-break or other special space where YAML needs a plain one. Type its spaces again.",
  ],
];

interface PolicyDocument {
  /** Scalars are text, as written, so `label: 1.10` and `checks: [true]` mean what they say. Empty is undefined. */
  value: unknown;
  /** The line of the key or item at this path, or of the nearest one above it. */
  lineOf(path: PropertyKey[]): number;
}

type Fail = (offset: number, message: string) => never;

export function readDocument(written: string, file: string): PolicyDocument {
  if (Buffer.byteLength(written) > MAX_POLICY_BYTES) throw new SetupError(`${file}: a policy is at most 1 MB.`);
  const garbled = written.search(/[\0\uFFFD]/);
  if (garbled >= 0) {
    throw new SetupError(
      `${file}:${written.slice(0, garbled).split("\n").length}: this is not UTF-8 text. Save it as UTF-8.`,
    );
  }
  const text = written.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lineCounter = new LineCounter();
  const fail: Fail = (offset, message) => {
    throw new SetupError(`${file}:${lineCounter.linePos(offset).line}: ${message}`);
  };
  const documents = parseAllDocuments(text, {
    schema: "failsafe",
    customTags: ["null"],
    merge: true,
    // The library's own test takes quadratic time.
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "error",
    lineCounter,
  });
  for (const [pattern, message] of PASTED) {
    const found = pattern.exec(text);
    if (found) fail(found.index, message);
  }
  for (const { errors } of documents) if (errors[0]) fail(errors[0].pos[0], explain(errors[0]));
  const [document, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  if (second) fail(second.range[0], 'a second YAML document starts here. Remove the "---".');
  if (!document) return { value: undefined, lineOf: () => 1 };

  refuseMisleadingYaml(document, fail);
  refuseAliasBombs(document, text.length, fail);
  try {
    const value = withoutNulls(document.toJS({ maxAliasCount: -1 }));
    return { value, lineOf: (path) => lineCounter.linePos(offsetOf(document, path)).line };
  } catch (error) {
    return fail(0, `${messageOf(error)}.`);
  }
}

function explain({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "this line is indented with a tab. YAML needs spaces.";
  const hint = /INDENT|MULTILINE_IMPLICIT_KEY/.test(code)
    ? "Check the indentation, and that each key ends in a colon and a space."
    : 'Check the indentation, and put quotes around a value that holds ": " or starts with a symbol.';
  return `this is not valid YAML: ${message.slice(0, 200)}. ${hint}`;
}

/** Valid YAML that does not mean what its writer did. */
function refuseMisleadingYaml(document: Document, fail: Fail): void {
  visit(document, {
    Node(_, node) {
      if (node.tag && !node.tag.startsWith("tag:yaml.org")) {
        fail(startOf(node), 'YAML takes a leading "!" for a tag and drops it. Put the whole value in quotes.');
      }
      if (
        isScalar(node) &&
        node.type === "PLAIN" &&
        /\w \w/.test(String(node.value)) &&
        /^\d/.test(node.comment ?? "")
      ) {
        fail(startOf(node), `YAML takes ${quote(`#${node.comment}`)} for a comment. Put the whole value in quotes.`);
      }
      if (!isMap(node)) return;
      const seen = new Set<unknown>();
      for (const { key } of node.items) {
        if (!isScalar(key)) fail(startOf(isNode(key) ? key : node), "this key is not plain text. Put it in quotes.");
        if (seen.has(key.value)) fail(startOf(key), `the key ${quote(String(key.value))} appears twice. Join the two.`);
        seen.add(key.value);
      }
    },
  });
}

/** Measures the text as if each alias were written out, without writing any out. */
function refuseAliasBombs(document: Document, length: number, fail: Fail): void {
  const anchors = new Map<string, Node>();
  const aliases: { at: number; size: number }[] = [];
  let total = length;
  visit(document, {
    Node(_, node) {
      if (!isAlias(node)) {
        if (node.anchor) anchors.set(node.anchor, node);
        return;
      }
      const at = startOf(node);
      const [start, end] =
        anchors.get(node.source)?.range ??
        fail(at, `YAML takes ${quote(`*${node.source}`)} for an alias. Put quotes around a value that starts with *.`);
      const inside = aliases.filter((alias) => alias.at >= start && alias.at < end);
      const size = at < end ? Infinity : inside.reduce((sum, alias) => sum + alias.size, end - start);
      total += size;
      if (total > MAX_POLICY_BYTES) fail(at, "with its aliases written out, the policy is over 1 MB.");
      if (aliases.push({ at, size }) > MAX_ALIASES) fail(at, `a policy has at most ${MAX_ALIASES} aliases.`);
    },
  });
}

/** A key with nothing after it, as when all of its lines are commented out, counts as absent. */
function withoutNulls(value: unknown): unknown {
  if (value === null || typeof value !== "object") return value ?? undefined;
  if (Array.isArray(value)) return value.map(withoutNulls);
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withoutNulls(item)]));
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = isNode(node) ? startOf(node) : 0;
  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
    const place = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(place)) break;
    offset = startOf(place);
    node = pair ? pair.value : place;
  }
  return offset;
}

function startOf(node: Node): number {
  return node.range?.[0] ?? 0;
}
