import { statusOf } from "../forge/client.ts";
import type { GitHubClient } from "../forge/types.ts";
import { chunked, inBatches } from "./batches.ts";
import { isWithheld } from "./dismissal.ts";
import type { Account, Issue } from "./payload.ts";
import type { People } from "./people.ts";

interface History {
  labelings: { name: string; at: string; by: Account | null }[];
  /** When the title or the body last changed. */
  editedAt?: string;
  /** The forge keeps no record of edits, so `editedAt` is the last update of any kind. */
  isGuess: boolean;
}

interface HistoryNode {
  lastEditedAt: string | null;
  labelings: {
    nodes: { createdAt: string; label: { name: string }; actor: { __typename: string; login: string } | null }[];
  };
  renames: { nodes: { createdAt: string }[] };
}

interface IssueEvent {
  /** Gitea's `type` is "label" whichever way it went, and its `body` is "1" when the label went on. */
  event?: string;
  type?: string;
  body?: string;
  created_at: string;
  actor?: Account | null;
  user?: Account | null;
  label?: { name: string } | null;
}

const HISTORY = `lastEditedAt
  labelings: timelineItems(itemTypes: [LABELED_EVENT], last: 50) { nodes { ... on LabeledEvent { createdAt label { name } actor { __typename login } } } }
  renames: timelineItems(itemTypes: [RENAMED_TITLE_EVENT], last: 1) { nodes { ... on RenamedTitleEvent { createdAt } } }`;
const HISTORIES = `query ($ids: [ID!]!) { nodes(ids: $ids) { ... on Issue { ${HISTORY} } ... on PullRequest { ${HISTORY} } } }`;
const MOST_IDS = 100;

/**
 * For each issue, why its label does not approve its text, or undefined when it does. The issues must have been read
 * before this is called, or an edit in between would go unseen.
 */
export async function labelObjections(
  client: GitHubClient,
  people: People,
  issues: Issue[],
  label: string,
): Promise<(string | undefined)[]> {
  const histories = (await inBatches(chunked(issues, MOST_IDS), (some) => readHistories(client, some))).flat();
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
export async function isEditedSinceDispatch(client: GitHubClient, issue: Issue): Promise<boolean> {
  const [run, [history]] = await Promise.all([
    client.octokit.rest.actions
      .getWorkflowRun({ ...client.repo, run_id: Number(client.context.runId) })
      .catch((error: unknown) => {
        if (!isWithheld(error)) throw error;
      }),
    readHistories(client, [issue]),
  ]);
  return history !== undefined && isEditedSince(history, run?.data.created_at);
}

/** Times are whole seconds. An edit in the same second may be the later; an update in it is the approval itself. */
function isEditedSince({ editedAt, isGuess }: History, approvedAt: string | undefined): boolean {
  if (editedAt === undefined || approvedAt === undefined) return false;
  const gap = Date.parse(editedAt) - Date.parse(approvedAt);
  return isGuess ? gap > 0 : gap >= 0;
}

async function readHistories(client: GitHubClient, issues: Issue[]): Promise<History[]> {
  // Only GraphQL tells an edit from any other update.
  const reply = await client
    .graphql<{ nodes: (HistoryNode | null)[] }>(HISTORIES, { ids: issues.map((issue) => issue.node_id) })
    .catch((error: unknown) => {
      if (client.signal.aborted || statusOf(error) === 401) throw error;
    });
  return inBatches([...issues.entries()], async ([index, issue]) => {
    const node = reply?.nodes[index];
    return node ? historyFrom(node) : guessHistory(client, issue);
  });
}

function historyFrom({ lastEditedAt, labelings, renames }: HistoryNode): History {
  const edits = [lastEditedAt, renames.nodes[0]?.createdAt].filter((time) => typeof time === "string");
  return {
    labelings: labelings.nodes.map(({ createdAt, label, actor }) => ({
      name: label.name,
      at: createdAt,
      by: actor && { login: actor.login, type: actor.__typename },
    })),
    editedAt: edits.toSorted().at(-1),
    isGuess: false,
  };
}

async function guessHistory(client: GitHubClient, { number, updated_at }: Issue): Promise<History> {
  const list = client.context.forge === "gitea" ? "timeline" : "events";
  const events = await client.list<IssueEvent | null>(`GET /repos/{owner}/{repo}/issues/{issue_number}/${list}`, {
    issue_number: number,
  });
  const labelings = events.flatMap((event) =>
    event?.label && (event.event === "labeled" || (event.type === "label" && event.body === "1"))
      ? [{ name: event.label.name, at: event.created_at, by: event.actor ?? event.user ?? null }]
      : [],
  );
  return { labelings, editedAt: updated_at, isGuess: true };
}
