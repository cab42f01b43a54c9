// Workflows and actions as plain data. GitHub's parser judges them, but its tokens are not read: where a scalar of
// several lines holds an expression, they keep its indentation and do not fold it, which breaks scripts.
import { NoOperationTraceWriter, parseWorkflow } from "@actions/workflow-parser";
import { LineCounter, isAlias, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { type Table, table } from "../documents.ts";

const MAX_BYTES = 512 * 1024;
const MAX_NODES = 50_000;
/** Following an alias searches the whole document. */
const ALIAS_COST = 100;
/** GitHub adds keys to these more often than its parser is released, and no check depends on them. */
const UNJUDGED = new Set(["on", "permissions", "concurrency", "environment"]);
/** A key of workflows and jobs that GitHub takes, and its parser does not know yet. */
const NEWER_KEY = "Unexpected value 'cache-mode'";

/** Why a workflow is passed over. */
export class WorkflowError extends Error {
  readonly source: string;

  constructor(source: string, message: string) {
    super(message);
    this.source = source;
  }
}

export interface Document {
  root: Table;
  /** `file:line` of one of its mappings. */
  sourceOf(mapping: unknown): string;
  /** Throws unless GitHub would accept it as a workflow. */
  validate(): void;
}

export function readDocument(file: string, content: string): Document {
  if (content.length > MAX_BYTES) throw new WorkflowError(`${file}:1`, `It is larger than ${MAX_BYTES / 1024} kB`);
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const { contents, errors } = parseDocument(content, { lineCounter, prettyErrors: false, uniqueKeys: false });
  if (errors[0]) throw new WorkflowError(`${file}:${lineAt(errors[0].pos[0])}`, errors[0].message);

  const lines = new Map<unknown, number>();
  const anchors = new Map<string, unknown>();
  const unjudged: [number, number][] = [];
  let nodes = 0;
  const valueOf = (node: unknown, alias?: number): unknown => {
    if (!isNode(node)) return null;
    const line = alias ?? lineAt(node.range?.[0]);
    nodes += isAlias(node) ? ALIAS_COST : 1 + (isScalar(node) ? String(node.value).length / 100 : 0);
    if (nodes > MAX_NODES) throw new WorkflowError(`${file}:${line}`, "It expands to too many values");
    if (isAlias(node)) return valueOf(anchors.get(node.source), line);
    if (node.anchor && alias === undefined) anchors.set(node.anchor, node);
    if (isSeq(node)) return node.items.map((item) => valueOf(item, alias));
    if (!isMap(node)) return node.value;
    const pairs = node.items.map(({ key, value }) => {
      if (UNJUDGED.has(String(key)) && isMap(value))
        unjudged.push([lineAt(value.range?.[0]), lineAt((value.range?.[1] ?? 1) - 1)]);
      return [String(key), valueOf(value, alias)];
    });
    const mapping = Object.fromEntries(pairs);
    lines.set(mapping, line);
    return mapping;
  };

  let valid = false;
  return {
    root: table(valueOf(contents)),
    sourceOf: (mapping) => `${file}:${lines.get(mapping) ?? 1}`,
    validate() {
      if (valid) return;
      for (const { rawMessage, range } of parseWorkflow(
        { name: file, content },
        new NoOperationTraceWriter(),
      ).context.errors.getErrors()) {
        if (rawMessage === NEWER_KEY) continue;
        const line = range?.start.line ?? 1;
        if (!rawMessage.startsWith("Unexpected value") || !unjudged.some(([from, to]) => from <= line && line <= to))
          throw new WorkflowError(`${file}:${line}`, rawMessage);
      }
      valid = true;
    },
  };
}

/** For inputs and the keys of a matrix, whose letter case GitHub ignores. */
export function withLowerKeys<T>(mapping: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(mapping).map(([key, value]) => [key.toLowerCase(), value]));
}

/** A key that takes one value or a list of them. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}
