import { basename } from "node:path";
import type { Result } from "../../run/types.ts";
import { firstFew } from "../../text.ts";
import { blocks, type Room } from "../markdown/layout.ts";
import { code, fence, link } from "../markdown/literal.ts";
import { sentence } from "../markdown/prose.ts";
import { shellWord } from "../text.ts";
import type { Delivery } from "../types.ts";
import { explain, labelOf, NO_SANDBOX } from "../wording.ts";

/** The conclusion and its reason, where the change is, and what went wrong on its way there. */
export function headline(result: Result, delivery: Delivery, room: Room, { located = true } = {}): string {
  const { icon, name } = labelOf(result);
  const target = located && destination(delivery);
  const problems = delivery.problems.filter((problem) => problem !== result.reason);
  return blocks(
    `### ${icon} ${name}${target ? ` · ${target}` : ""}`,
    sentence(explain(result)),
    result.outcome === "question" &&
      `To go on, comment ${code(delivery.phrase ?? "/errand")} with the answer. If someone without write access answers, quote their reply in that comment.`,
    ...firstFew(problems, 8 * room, (problem) => `⚠️ ${sentence(problem)}`),
    located && describeLocation(result, delivery),
    !result.sandboxed && `⚠️ ${NO_SANDBOX}`,
  );
}

function destination({ pullRequest, compareUrl, artifact }: Delivery): string | undefined {
  if (pullRequest)
    return link(`${pullRequest.draft ? "Draft pull" : "Pull"} request #${pullRequest.number}`, pullRequest.url);
  if (compareUrl) return link("Open the pull request", compareUrl);
  return artifact?.url && link("Download the patch", artifact.url);
}

function describeLocation({ change, conclusion }: Result, delivery: Delivery): string {
  if (!change?.files.length) return "";
  const { mode, branch, commit, artifact, patch, pullRequest, runUrl } = delivery;
  if (artifact) {
    const run = /\/runs\/(\d+)/.exec(runUrl ?? "")?.[1];
    const download = `gh run download ${run ? `${run} ` : ""}--name ${shellWord(artifact.name)}`;
    const apply = `git apply ${shellWord(basename(change.patchFile))}`;
    return blocks(
      `The change is saved in the artifact ${code(artifact.name)}. To apply it:`,
      fence(`${download}\n${apply}`, "sh"),
    );
  }
  if (commit) return branch && !pullRequest ? `The change is on the branch ${code(branch)}.` : "";
  if (mode === "workspace" && conclusion !== "error") return "The change is applied to the job's checkout.";
  if (pullRequest && conclusion !== "error") return "";
  if (patch === "printed") {
    return 'The change is printed in the step\'s log, under "The change, as a patch". Copy it into a file, without timestamps, and give that to `git apply`.';
  }
  if (!change.patchFile) return "The change is lost: its patch could not be written.";
  if (patch === "lost") {
    return "The change is lost, unless a later step of this job keeps the file that the `patch_file` output names. It could not be printed in the log.";
  }
  return blocks(
    "The change is saved as a patch, which the `patch_file` output names. To apply it:",
    fence(`git apply ${shellWord(change.patchFile)}`, "sh"),
  );
}
