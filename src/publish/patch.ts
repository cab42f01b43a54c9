import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unlessAborted } from "../abort.ts";
import { messageOf } from "../errors.ts";
import type { Repository } from "../git/types.ts";
import type { Delivery } from "../report/types.ts";
import type { Change } from "../run/types.ts";
import type { Log, PublishContext, PublishState } from "./state.ts";

const MAX_UPLOAD_MS = 120_000;
/** Loading the library cannot be interrupted, and on a busy machine would carry the step past its timeout. */
const MIN_UPLOAD_MS = 2000;
const MAX_TEXT_BYTES = 2 ** 20;
/** Writing to the log cannot be interrupted, so more than this is printed only if there is a second for each MiB. */
const QUICK_BYTES = 4 * 2 ** 20;

/** Gets a patch that was not pushed off the runner, whose disk ends with the job. False means that time ran out. */
export async function savePatch(
  { state, save, log }: PublishContext,
  change: Change,
  delivery: Delivery,
  { repo, deadline }: { repo?: Repository; deadline: number },
): Promise<boolean> {
  // The other half of the time is for the comment.
  const ms = Math.floor(Math.min(MAX_UPLOAD_MS, (deadline - Date.now()) / 2));
  const signal = ms < MIN_UPLOAD_MS ? AbortSignal.abort(new Error("too little time is left")) : AbortSignal.timeout(ms);
  try {
    log.group("Saving the patch");
    if (!state.artifact) {
      signal.throwIfAborted();
      save({ artifact: await unlessAborted(upload(change.patchFile, state, delivery), signal) });
    }
    delivery.artifact = state.artifact;
    return true;
  } catch (error) {
    const problem = `The patch could not be uploaded as an artifact: ${messageOf(error).replace(/\.?$/, ".")}`;
    // In the other modes, a later step of the job is expected to take the change.
    if (state.mode !== "pr") {
      log.line(problem);
      return !signal.aborted;
    }
    delivery.problems.push(problem);
    const printing = await print(log, change, repo, deadline);
    if (printing === "no time" && !state.isLastTry) return false;
    delivery.patch = printing === "printed" ? "printed" : "lost";
    return !signal.aborted;
  }
}

async function upload(
  patchFile: string,
  { run, isLastTry }: PublishState,
  { runUrl }: Delivery,
): Promise<Delivery["artifact"]> {
  if (!patchFile) throw new Error("it could not be written to the disk");
  if (!process.env.ACTIONS_RUNTIME_TOKEN || !process.env.ACTIONS_RESULTS_URL)
    throw new Error("this runner has no artifact service");
  const { default: artifacts } = await import("@actions/artifact");
  // An upload that was given up may have taken its name, and names are unique within a workflow run.
  const name = `errand-${run}${isLastTry ? "-post" : ""}`;
  // The library takes every host but GitHub's own for an Enterprise Server, which has no artifact service. This runner
  // has named one, as Gitea's and act do. The host is read before the call returns, and used for nothing else.
  const { env } = process;
  process.env = { ...env, GITHUB_SERVER_URL: "" };
  const uploaded = artifacts.uploadArtifact(name, [patchFile], dirname(patchFile));
  process.env = env;
  const { id } = await uploaded;
  return { name, url: id === undefined ? undefined : `${runUrl}/artifacts/${id}` };
}

/** Prints a patch that `git apply` takes. Where a log would damage its text, it is printed in git's binary form. */
async function print(
  log: Log,
  { patchFile, start, tree }: Change,
  repo: Repository | undefined,
  deadline: number,
): Promise<"printed" | "no time" | "failed"> {
  const printed = (patch: Buffer): boolean => isUtf8(patch) && log.verbatim("The change, as a patch", patch.toString());
  try {
    const isShort = existsSync(patchFile) && statSync(patchFile).size <= MAX_TEXT_BYTES;
    if (isShort && printed(readFileSync(patchFile))) return "printed";
    if (!repo) return "failed";
    const patch = await binaryPatch(repo, start.commit, tree);
    if (patch.length > Math.max(QUICK_BYTES, ((deadline - Date.now()) / 1000) * 2 ** 20)) return "no time";
    return printed(patch) ? "printed" : "failed";
  } catch {
    return "failed";
  }
}

/** Every file is compressed and encoded, so the patch is printable ASCII. */
function binaryPatch(repo: Repository, from: string, to: string): Promise<Buffer> {
  const attributes = join(repo.stateDir, "binary-attributes");
  writeFileSync(attributes, "* -diff\n");
  const settings = ["-c", `core.attributesFile=${attributes}`, "-c", "core.quotePath=true"];
  return repo.gitBytes([...settings, "diff-tree", "-r", "-p", "-M", "--binary", from, to]);
}
