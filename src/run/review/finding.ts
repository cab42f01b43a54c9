import { createHash } from "node:crypto";
import { posix } from "node:path";
import * as z from "zod/mini";
import type { Target } from "../../checks/run.ts";
import { writeBlob } from "../../git/blobs.ts";
import { changedFiles, startAt, withEntries } from "../../git/trees.ts";
import type { TreeEntry } from "../../git/types.ts";
import { failsAlike } from "../../proof/results.ts";
import { defineTool, type Tool, type ToolContext } from "../../tools/tool.ts";
import { collectTest } from "../collect-test.ts";
import type { RunContext } from "../context.ts";
import {
  describeFailures,
  failToPass,
  type ModelTestResult,
  RUNS_NO_CODE,
  runsNoCode,
  runTest,
} from "../model-test.ts";
import type { ModelTest } from "../types.ts";
import { isInOneHunk } from "./diff.ts";
import type { ReviewFinding } from "./types.ts";

const MAX_PROVED = 10;
const MAX_UNPROVED = 3;
const MAX_LENGTHS = { title: 120, body: 1500, suggestion: 4000 };

const args = {
  path: z.string(),
  line: z.int(),
  end_line: z.optional(z.int()),
  title: z.string(),
  body: z.string(),
  command: z.optional(z.string()),
  files: z.optional(z.array(z.string())),
  suggestion: z.optional(z.string()),
};

type Given = z.infer<z.ZodMiniObject<typeof args>>;

/** The file that a finding is about, as the reviewed commit has it. Each line keeps its ending, one character a byte. */
interface Source {
  entry: TreeEntry;
  lines: string[];
}

export function findingTool(context: () => RunContext): Tool {
  return defineTool({
    name: "finding",
    description:
      "Report one bug, at its lines in the new code. body: what goes wrong for which input, in two or three sentences. command: runs only your test, with the project's test runner. files: the test files that you wrote. suggestion: the exact text that should replace those lines. errand runs the test at once and tells you the result. The same title replaces an earlier try.",
    args,
    label: ({ title }) => `Finding: ${title}`,
    run: (given, call) => report(context(), call, given),
  });
}

async function report(context: RunContext, call: ToolContext, given: Given): Promise<string> {
  const { line, end_line: endLine = line } = given;
  const title = given.title.replace(/\s+/g, " ").trim();
  if (!title) throw new Error("Not recorded: title is empty.");
  for (const name of ["title", "body", "suggestion"] as const) {
    if ((given[name]?.length ?? 0) > MAX_LENGTHS[name])
      throw new Error(`Not recorded: ${name} may have ${MAX_LENGTHS[name]} characters.`);
  }
  const source = await readSource(context, call, given.path);
  const { path } = source.entry;
  if (line < 1 || endLine < line || endLine > source.lines.length)
    throw new Error(
      `Not recorded: ${path} has lines 1 to ${source.lines.length}, and end_line may not be before line.`,
    );

  const digest = createHash("sha256").update(source.lines[line - 1]?.trim() ?? "");
  const claim = { path, line, endLine, title, body: given.body.trim(), source: digest.digest("base64url").slice(0, 8) };
  const isSameTitle = (other: { path: string; title: string }): boolean =>
    other.path === path && other.title.toLowerCase() === title.toLowerCase();
  const isAlike = (other: { path: string; title: string; source: string }): boolean =>
    isSameTitle(other) || (other.path === path && other.source === claim.source);
  const { findings = [], earlier = [] } = context.events().review ?? {};
  const known = earlier.find((other) => other.state === "open" && isAlike(other));
  if (known) return `Not recorded: an earlier review has reported this, as "${known.title}".`;

  const others = findings.filter((other) => (other.proof ? !isSameTitle(other) : !isAlike(other)));
  const record = (kept: ReviewFinding[]): void => context.emit({ type: "review", review: { findings: kept } });
  let judged: Judged = { whyUnproved: "It has no test." };
  let remark = "";
  if (given.command?.trim()) {
    if (others.filter(({ proof }) => proof).length >= MAX_PROVED)
      return `Not recorded: a review has at most ${MAX_PROVED} findings. Call finish.`;
    const collected = await collectTest(context, call, { command: given.command, files: given.files });
    refuseSharedFiles(collected.test, others);
    remark = collected.remark;
    judged = await judge(context, collected.test, source, claim, given.suggestion, others);
  }

  if ("dropped" in judged) {
    record(findings.filter((other) => other.proof ?? others.includes(other)));
    return `Dropped: ${judged.dropped}${remark}`;
  }
  if ("proof" in judged) {
    const { advice, ...proved } = judged;
    record([...others, { ...claim, ...proved }]);
    return `Proved: ${advice}${remark}`;
  }
  const why = `${judged.whyUnproved}${judged.output ? `\n${judged.output}` : ""}${remark}`;
  if (findings.some((other) => other.proof && isSameTitle(other)))
    return `Your proved try stays. This one is unproved: ${why}`;
  if (context.setup.review?.earlier.some((other) => !other.testId && isAlike(other)))
    return `Not recorded, because an earlier review listed it, and it is still unproved: ${why}`;
  if (others.filter(({ proof }) => !proof).length >= MAX_UNPROVED)
    return `Not recorded, because a review lists only ${MAX_UNPROVED} unproved findings: ${why}`;
  record([...others, { ...claim, whyUnproved: judged.whyUnproved }]);
  return `Unproved, so it is only listed in the summary. To try again, use the same title. ${why}`;
}

async function readSource({ setup }: RunContext, { workspace }: ToolContext, given: string): Promise<Source> {
  const { repo, start } = setup;
  // The diff names files from the top of the checkout, and the other tools from the working directory.
  for (const folder of [workspace.root, workspace.cwd]) {
    const path = posix.relative(workspace.root, posix.resolve(folder, given));
    if (path === "" || path.split("/")[0] === ".." || path.includes("\0")) continue;
    const listing = await repo.git(["--literal-pathspecs", "ls-tree", "-z", start.tree, "--", path]);
    const [, mode, id] = /^(100\d+) blob (\w+)\t/.exec(listing) ?? [];
    if (!mode || !id) continue;
    const text = (await repo.gitBytes(["cat-file", "blob", id])).toString("latin1");
    return { entry: { path, mode, id }, lines: text.match(/[^\n]*\n|[^\n]+/g) ?? [] };
  }
  throw new Error(
    `Not recorded: the change has no file ${given}. For code that was removed, name a line that is left.`,
  );
}

/** A later fix gets the tests of all findings at once. */
function refuseSharedFiles({ files }: ModelTest, others: ReviewFinding[]): void {
  const taken = others.flatMap(({ proof }) => proof?.test.files ?? []);
  const clash = files.find(({ path, text }) => taken.some((other) => other.path === path && other.text !== text));
  if (clash) throw new Error(`Not recorded: ${clash.path} holds another finding's test. Write this one to a new file.`);
}

type Judged =
  | { dropped: string }
  | { whyUnproved: string; output?: string }
  | (Required<Pick<ReviewFinding, "proof" | "testId">> & { advice: string });

/** Proved means that one named test fails on the change, twice, and passes on the base or with the suggestion. */
async function judge(
  context: RunContext,
  test: ModelTest,
  source: Source,
  { line, endLine }: Pick<ReviewFinding, "line" | "endLine">,
  given: string | undefined,
  others: ReviewFinding[],
): Promise<Judged> {
  const { setup } = context;
  const { repo, start } = setup;
  const run = (target: Target): Promise<ModelTestResult> => runTest(context, test, target, context.clock());
  const onChange = await run(start);
  if (onChange.status === "passed") return { dropped: "the test passes on this change." };
  if (onChange.status === "unclear")
    return { whyUnproved: `Its test shows nothing. ${onChange.reason}`, output: onChange.output };
  const open = context.events().review?.earlier.filter(({ state }) => state === "open") ?? [];
  const taken = new Set([...others, ...open].map(({ testId }) => testId));
  const failed = { ...onChange, failing: onChange.failing.filter(({ id }) => !taken.has(id)) };
  if (failed.failing.length === 0) return { dropped: "another finding has this failing test already." };

  const suggestion = given?.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  const onBase = await run(await startAt(repo, start.base));
  let fixed: ModelTestResult | undefined;
  if (suggestion !== undefined) {
    const id = await writeBlob(repo, replaceLines(source.lines, line, endLine, suggestion));
    fixed = await run({ ...start, tree: await withEntries(repo, start.tree, [{ ...source.entry, id }]) });
  }
  const [byBase, bySuggestion] = [failToPass(failed, onBase), fixed ? failToPass(failed, fixed) : []];
  const candidates = byBase.length > 0 ? byBase : bySuggestion;
  if (candidates.length === 0) {
    const base = onBase.status === "failed" ? "fails on the base too" : "does not run on the base";
    const whyUnproved = `Its test ${base}${fixed ? ", and the suggestion does not make it pass" : ", and it has no suggestion"}.`;
    return { whyUnproved, output: fixed?.output ?? onBase.output };
  }
  const again = await run(start);
  const tests = candidates.filter(({ id }) => again.failing.some((other) => other.id === id));
  if (!tests[0]) return { whyUnproved: "Its test fails only some of the time." };
  if (await runsNoCode(context, test, tests)) return { whyUnproved: `Its test shows nothing. ${RUNS_NO_CODE}` };

  const works = tests.every((one) => bySuggestion.includes(one));
  const file = (await changedFiles(repo, start.base, start.tree)).find(({ path }) => path === source.entry.path);
  const isInDiff = file !== undefined && (await isInOneHunk(setup, file, line, endLine));
  const passesOnBase = byBase.length > 0;
  const isOld = tests.every((one) => onBase.failing.some((other) => failsAlike(one, other)));
  const passes = [passesOnBase && "on the base", works && "with the suggestion"].filter(Boolean).join(" and ");
  const advice = [
    `the test fails on this change, and passes ${passes}.`,
    isOld && "It fails in the same way on the base, so the review will say that this change did not bring the bug.",
    describeFailures(tests),
    fixed && !works && `The suggestion is left out, because the test does not pass with it:\n${fixed.output}`,
    !isInDiff && "These lines are not inside one hunk of the diff, so it goes into the summary.",
  ];
  return {
    testId: tests[0].id,
    proof: {
      test,
      output: describeFailures(tests),
      passesOnBase,
      isOld,
      suggestion: works ? suggestion : undefined,
      isInDiff,
    },
    advice: advice.filter(Boolean).join("\n"),
  };
}

/** As a forge applies a suggestion: with the file's own line endings, and an empty one removes the lines. */
function replaceLines(lines: string[], first: number, last: number, suggestion: string): Buffer {
  const ending = lines[0]?.endsWith("\r\n") ? "\r\n" : "\n";
  const middle = suggestion && suggestion.replaceAll("\n", ending) + (lines[last - 1]?.endsWith("\n") ? ending : "");
  const bytes = (part: string[]): Buffer => Buffer.from(part.join(""), "latin1");
  return Buffer.concat([bytes(lines.slice(0, first - 1)), Buffer.from(middle), bytes(lines.slice(last))]);
}
