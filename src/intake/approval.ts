import type { Forge } from "../forge/forge.ts";
import type { Issue, IssueHistory } from "../forge/objects.ts";
import type { People } from "./people.ts";
import type { IntakeContext } from "./types.ts";

/**
 * For each issue, why its label does not approve its text, or undefined when it does. The issues must have been read
 * before this is called, or an edit in between would go unseen.
 */
export async function labelObjections(
  forge: Forge,
  people: People,
  issues: Issue[],
  label: string,
): Promise<(string | undefined)[]> {
  const histories = await forge.histories(issues);
  const labelings = histories.map((history) =>
    history.labelings.findLast(({ name }) => name.toLowerCase() === label.toLowerCase()),
  );
  const edited = histories.map((history, index) => isEditedSince(history, labelings[index]?.at));
  const trusts = await people.trustedAmong([
    ...issues.filter((_, index) => edited[index]).map(({ user }) => user),
    ...labelings.map((labeling) => labeling?.by ?? null),
  ]);
  return issues.map(({ number, user }, index) => {
    // An issue template puts labels on in its author's name.
    if (!trusts(labelings[index]?.by ?? null)) return `#${number} was not labelled "${label}" by a writer.`;
    if (!edited[index] || trusts(user)) return undefined;
    const what = histories[index]?.isGuess ? "updated" : "edited";
    return `#${number} was ${what} after it was labelled, and its author is not a writer. Read it, and label it again.`;
  });
}

/** Whether the text changed between the dispatch and now: a job may wait for hours. False when that cannot be known. */
export async function isEditedSinceDispatch(forge: Forge, issue: Issue): Promise<boolean> {
  const [dispatchedAt, [history]] = await Promise.all([forge.runCreatedAt(), forge.histories([issue])]);
  return history !== undefined && isEditedSince(history, dispatchedAt);
}

/** Whether a non-writer's text may have changed since then. */
export async function isEditedByStranger(
  { forge, people }: IntakeContext,
  issue: Issue,
  since: string,
): Promise<boolean> {
  if (await people.trusts(issue.user)) return false;
  const [history] = await forge.histories([issue]);
  return history === undefined || isEditedSince(history, since);
}

/** Times are whole seconds. An edit in the same second may have come later, but a mere update then is the approval itself. */
function isEditedSince({ editedAt, isGuess }: IssueHistory, approvedAt: string | undefined): boolean {
  if (editedAt === undefined || approvedAt === undefined) return false;
  const gap = Date.parse(editedAt) - Date.parse(approvedAt);
  return isGuess ? gap > 0 : gap >= 0;
}

/** Why an issue that no event vouches for may not be read: a writer neither wrote it nor labelled it as it stands. */
export async function objectionTo(
  { forge, people, repository }: IntakeContext,
  issue: Issue,
): Promise<string | undefined> {
  const [objection] = await labelObjections(forge, people, [issue], repository.policy.trigger.label);
  return objection && !(await people.trusts(issue.user)) ? objection : undefined;
}
