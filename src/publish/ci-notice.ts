import { parseDocument } from "yaml";
import { readText } from "../git/trees.ts";
import { isRecord } from "../json.ts";
import type { BranchContext } from "./state.ts";

/** Says so when the repository's CI will not start by itself on what the job's own token pushed. */
export async function ciNotice({ forge, remote }: BranchContext, tree: string): Promise<string | undefined> {
  const listing = await remote.repo.git([
    "ls-tree",
    "-z",
    "--name-only",
    tree,
    "--",
    ".github/workflows/",
    ".gitea/workflows/",
  ]);
  const files = listing.split("\0").filter((path) => /\.ya?ml$/.test(path));
  const texts = await Promise.all(files.slice(0, 100).map((path) => readText(remote.repo, tree, path)));
  const events = new Set(texts.flatMap((text) => triggersOf(text ?? "")));
  if (!events.has("pull_request") && !events.has("push")) return undefined;
  if ((await forge.self()) !== forge.actionsBot) return undefined;
  const lasting = "To have it start by itself, set `github_token` to an App's or a personal token.";
  if (events.has("pull_request") && forge.holdsOwnRuns)
    return `CI waits for approval, because errand pushed with the job's own token. Choose "Approve workflows to run" on the pull request. ${lasting}`;
  const how = events.has("pull_request") ? "close and reopen the pull request" : "push an empty commit to the branch";
  return `CI will not start, because errand pushed with the job's own token. To start it, ${how}. ${lasting}`;
}

/** The events that start a workflow. A push counts only if a branch of errand's could start it. */
function triggersOf(workflow: string): string[] {
  const document = parseDocument(workflow);
  const parsed: unknown = document.errors.length > 0 ? undefined : document.toJS({ maxAliasCount: 1000 });
  const on = isRecord(parsed) ? parsed.on : undefined;
  if (!isRecord(on)) return [on ?? []].flat().map(String);
  const push = isRecord(on.push) ? on.push : {};
  const isLimited = (push.branches || push.tags) && !/\*\*|errand/.test(String(push.branches));
  return Object.keys(on).filter((event) => event !== "push" || !isLimited);
}
