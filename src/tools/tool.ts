import { randomBytes } from "node:crypto";
import * as z from "zod/mini";
import type { ToolDefinition } from "../models/types.ts";
import type { Policy, Verdict } from "../policy/types.ts";
import type { ServerProcess, Workspace } from "../sandbox/types.ts";
import { formatCount } from "../text.ts";
import { repairArguments } from "./arguments.ts";
import type { CallContext, ToolResult } from "./types.ts";

const MAX_SHOWN = 16_000;

/** What the toolbox passes to each call. */
export interface ToolContext extends CallContext {
  workspace: Workspace;
  policy: Policy;
  /** Whether the current model can see images. */
  vision: boolean;
  /** Returns if the verdict allows the call, or somebody does when asked. Otherwise it throws, and the call is refused. */
  permit(verdict: Verdict): Promise<void>;
  /** Says that the call works on this absolute path, so that the instructions for its folder join the result. */
  touch(path: string): void;
}

export interface Tool {
  definition: ToolDefinition;
  /** Whether it changes nothing, and so may run beside other such calls. */
  concurrent: boolean;
  label(args: Record<string, unknown>): string;
  /** Whatever it throws becomes an error result with that message. */
  run(args: Record<string, unknown>, context: ToolContext): Promise<string | ToolResult>;
  /** Drops what it remembers about the model's context. */
  forget?(): void;
}

/** Tools that come from servers, which must be stopped afterwards. */
export interface ToolSet {
  tools: Tool[];
  close(): Promise<void>;
}

interface ToolSpec<Shape extends z.core.$ZodShape> {
  name: string;
  /** Sent with every request, so every word costs. */
  description: string;
  args: Shape;
  concurrent?: boolean;
  label(args: z.infer<z.ZodMiniObject<Shape>>): string;
  run(args: z.infer<z.ZodMiniObject<Shape>>, context: ToolContext): Promise<string | ToolResult>;
  forget?(): void;
}

/** One zod shape gives the tool its TypeScript type, its definition for the model, and its validation. */
export function defineTool<Shape extends z.core.$ZodShape>(spec: ToolSpec<Shape>): Tool {
  const { name, description, concurrent = false, forget } = spec;
  const schema = z.strictObject(spec.args);
  const parameters = z.toJSONSchema(schema, {
    io: "input",
    override({ jsonSchema }) {
      delete jsonSchema.additionalProperties;
      // zod gives every integer these bounds, which tell a model nothing.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  delete parameters.$schema;
  const usage = Object.keys(spec.args).map((key) => (parameters.required?.includes(key) ? key : `${key}?`));
  const parse = (args: Record<string, unknown>): ReturnType<typeof schema.safeParse> =>
    schema.safeParse(repairArguments(args, parameters), { reportInput: true });

  return {
    definition: { name, description, parameters: { ...parameters } },
    concurrent,
    forget,
    label(args) {
      const parsed = parse(args);
      return parsed.success ? spec.label(parsed.data) : name;
    },
    async run(args, context) {
      const parsed = parse(args);
      if (parsed.success) return spec.run(parsed.data, context);
      const problems = parsed.error.issues.slice(0, 5).map(explain).join("; ");
      throw new Error(`Not run: ${problems}. Usage: ${name}(${usage.join(", ")})`);
    },
  };
}

function explain(issue: z.core.$ZodIssue): string {
  const place = issue.path.join(".");
  if (issue.code === "unrecognized_keys") return `there is no argument ${issue.keys.join(" or ")}`;
  if (issue.input === undefined) return `${place} is missing`;
  const found = JSON.stringify(issue.input).slice(0, 60);
  if (issue.code === "invalid_type") return `${place} must be of type ${issue.expected}, not ${found}`;
  if (issue.code === "invalid_value") return `${place} must be one of ${issue.values.join(", ")}, not ${found}`;
  return `${place} cannot be ${found}`;
}

/** Why a server ended, in one line. */
export function describeExit({ exitCode, stderr }: Awaited<ServerProcess["exited"]>): string {
  const lines = stderr.split("\n").map((line) => line.trim());
  const said = lines.find((line) => /^\w*error\b/i.test(line)) ?? lines.findLast(Boolean);
  return `it exited${exitCode === undefined ? "" : ` with code ${exitCode}`}${said ? `: ${said.slice(0, 300)}` : ""}`;
}

/** A long document's beginning, with the whole saved where the model can read on or search. */
export async function withOverflowSaved(text: string, workspace: Workspace): Promise<string> {
  if (text.length <= MAX_SHOWN) return text;
  const path = `/tmp/errand-${randomBytes(4).toString("hex")}.txt`;
  await workspace.write(path, Buffer.from(text));
  const lineEnd = text.lastIndexOf("\n", MAX_SHOWN);
  const shown = text.slice(0, lineEnd > MAX_SHOWN / 2 ? lineEnd : MAX_SHOWN);
  return `${shown}\n[cut at line ${shown.split("\n").length}; all ${formatCount(text.length)} characters are in ${path}]`;
}
