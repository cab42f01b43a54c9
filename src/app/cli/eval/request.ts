import type { Forge } from "../../../forge/forge.ts";
import type { Issue } from "../../../forge/objects.ts";
import type { Repository } from "../../../git/types.ts";
import { closedBy } from "../../../intake/references.ts";
import { visibleCharacters, visibleMarkdown } from "../../../intake/visible.ts";
import type { PastChange } from "../../../proof/history.ts";
import type { EvalTask } from "../../../report/scores.ts";
import { clip } from "../../../text.ts";
import { connectTo, forgeToken, nameOnForge } from "../checkout.ts";

type Request = Pick<EvalTask, "text" | "issues">;

const ANSWER_MS = 20_000;
const MAX_ISSUES = 3;
const MAX_CHARACTERS = 20_000;
/** How GitHub and Gitea name the pull request in the subject of a merge or a squash. */
const PULL_REQUEST = /^Merge pull request (?:#(\d{1,9})|'.*' \(#(\d{1,9})\))|\(#(\d{1,9})\)$/;
const BOOKKEEPING = /^([\w-]+-by: |Change-Id: |Merge (pull request|(remote-tracking )?branch) ).*\n*/gim;

export function requestFromMessage({ message, title }: PastChange): Request {
  const text = clip(message.replace(BOOKKEEPING, "").trim() || title, MAX_CHARACTERS, 1);
  return { text: `Make the change that this commit message describes.\n\n${text}`, issues: [] };
}

/** The issues that the commit or its pull request closes. Undefined when there are none, or no forge can be asked. */
export async function requestFromIssues(
  repo: Repository,
  { message }: PastChange,
  interrupt: AbortSignal,
): Promise<Request | undefined> {
  const token = forgeToken();
  const name = token && (await nameOnForge(repo));
  if (!token || !name) return undefined;
  const forge = await connectTo(name, token, ANSWER_MS, interrupt);
  const { context } = forge;

  const number = Number(PULL_REQUEST.exec(message.split("\n", 1).join())?.slice(1).find(Boolean));
  const named = number ? await forge.issue(number) : undefined;
  // A pull request's own description tells how the change was made, so it is only searched.
  const linked = named?.pull_request ? closedBy(context, named.body ?? "") : named ? [number] : [];
  const numbers = [...new Set([...closedBy(context, message), ...linked])].slice(0, MAX_ISSUES);
  const found = await Promise.all(numbers.map((one) => forge.issue(one)));
  const issues = found.filter((issue): issue is Issue => issue !== undefined && !issue.pull_request);
  if (issues.length === 0) return undefined;
  const texts = issues.map((issue) => describe(forge, issue));
  return {
    text: [`Resolve ${issues.length > 1 ? "these issues" : "this issue"}.`, ...texts].join("\n\n"),
    issues: issues.map((issue) => issue.number),
  };
}

/** Comments are left out, since they often hold the fix. */
function describe(forge: Forge, { number, title, body }: Issue): string {
  const { text } = visibleMarkdown(body ?? "", forge);
  return `Issue #${number}: ${visibleCharacters(title)}\n\n${clip(text, MAX_CHARACTERS)}`.trim();
}
