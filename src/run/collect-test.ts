// Takes a test that the model wrote out of its workspace, in a form that a comment can show whole.
import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { readBlobs, sizeOfBlobs } from "../git/blobs.ts";
import { ABSENT, diffEntries, filesOf, inProject } from "../git/trees.ts";
import { judgeCommand } from "../policy/commands.ts";
import { readLine } from "../policy/shell/invocations.ts";
import { roleOf } from "../proof/trees/roles.ts";
import type { ToolContext } from "../tools/tool.ts";
import type { RunContext } from "./context.ts";
import type { ModelTest } from "./types.ts";

/** A comment shows the test whole, and a maintainer has to read it. */
const MAX_CHARACTERS = 12_000;
const MAX_FILES = 10;
/** What a comment would hide or alter. */
const UNSEEN = /[^\P{Cc}\n\t]|[\p{DI}\u2028\u2029\ufff9-\ufffb]|\p{Surrogate}/u;
/** With these, a command could tell two trees apart without running their code. */
const NOT_A_TEST = /^([ef]?grep|rg|ag|sed|awk|diff|cmp|find|git|test|\[|exit|false)$/;

/**
 * Takes a tool call's `command` and `files` as a test: of the edits that either names, only new files and tests. The
 * command must obey the policy. What it throws is worded for the model, and so is `remark`, on the edits that it left out.
 */
export async function collectTest(
  { setup }: RunContext,
  { workspace, policy, permit, signal }: ToolContext,
  given: { command: string; files?: string[] },
): Promise<{ test: ModelTest; remark: string }> {
  const { repo, start, redactor, workingDirectory } = setup;
  const command = normalized(given.command).trim();
  await permit(judgeCommand(policy, command));
  const { invocations } = readLine(command);
  const programs = invocations.map(({ words }) => posix.basename(words[0] ?? ""));
  const other = programs.find((program) => NOT_A_TEST.test(program));
  if (other || programs.length === 0) {
    throw new Error(
      `The command must only run a test${other ? `, without ${other}` : ""}. Put the assertions in a file.`,
    );
  }

  const locate = (path: string): string => posix.relative(workspace.root, posix.resolve(workspace.cwd, path));
  const paths = new Set(given.files?.map(locate));
  // Runners pick one test of a file as `file::name` or `file:line`.
  const named = new Set(invocations.flatMap(({ words }) => words.map((word) => locate(word.split(":")[0] ?? ""))));
  const written = await diffEntries(repo, start.tree, (await workspace.snapshot(signal)).tree);
  const edits = written.filter(({ path }) => paths.has(path) || named.has(path));
  if (edits.length > MAX_FILES) throw new Error(`A test may have at most ${MAX_FILES} files.`);
  const known = new Set([...edits.map(({ path }) => path), ...(await filesOf(repo, start.tree)).paths]);
  const missing = [...paths].find((path) => !known.has(path));
  if (missing !== undefined) throw new Error(`${missing} is not a file in the repository, or git ignores it.`);

  const kept = edits.filter(
    ({ path, before, after }) =>
      after.mode.startsWith("100") &&
      (before.mode === ABSENT || ["test", "support"].includes(roleOf(inProject(path, workingDirectory)))),
  );
  const ids = kept.map(({ after }) => after.id);
  if ((await sizeOfBlobs(repo, ids)) + command.length > MAX_CHARACTERS) {
    throw new Error(`The test is shown whole, so it may have ${MAX_CHARACTERS} bytes. Write it as a small new file.`);
  }
  const blobs = await readBlobs(repo, ids);
  const files = kept.map(({ path, after }) => {
    const bytes = blobs.get(after.id) ?? Buffer.alloc(0);
    if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text. Let the test make such data itself.`);
    if (/[`\n\t]|^ | $/.test(path)) throw new Error(`Give ${JSON.stringify(path)} a plainer name.`);
    return { path, text: normalized(bytes.toString()).trimEnd() };
  });
  for (const text of [command, ...files.flatMap(({ path, text }) => [path, text])]) {
    if (UNSEEN.test(text)) throw new Error("The test holds a character that cannot be seen. Write it as an escape.");
    if (redactor.redact(text) !== text) throw new Error("The test holds what looks like a secret. Take that out.");
  }
  const leftOut = edits.filter((edit) => !kept.includes(edit)).map(({ path }) => path);
  let remark = "";
  if (leftOut.length > 0) remark = `\nYour edits to ${leftOut.join(", ")} were left out, because they are not tests.`;
  else if (edits.length === 0 && written.length > 0)
    remark = "\nIt ran with nothing that you wrote. List the test's files in files.";
  return { test: { command, files }, remark };
}

function normalized(text: string): string {
  return text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}
