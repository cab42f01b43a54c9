import { messageOf } from "../errors.ts";
import type { Forge } from "../forge/forge.ts";
import { type Issue, openingOf } from "../forge/objects.ts";
import { startAt } from "../git/trees.ts";
import type { Policy } from "../policy/types.ts";
import type { Candidate } from "../run/types.ts";
import { describeFiles, fetchImages } from "./attachments.ts";
import { inOrder, readPosts, trustedPosts } from "./discussion.ts";
import { isBot } from "./people.ts";
import { Skip } from "./skip.ts";
import { baseBranch } from "./start.ts";
import { describeTask, extraInstructions, quoted, section } from "./task-text.ts";
import { readNamedIssue } from "./thread.ts";
import { approvalTime, jobNamedBy, originOf, type ThreadRequest, wordsAfter } from "./trigger.ts";
import type { IntakeContext, JobWork, Origin, TaskPart } from "./types.ts";
import { visibleCharacters, visibleMarkdown } from "./visible.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
const PER_AUTHOR = 3;
/** Counting reads no more issues than this, so that a flood cannot use up the token's requests. */
const MAX_COUNTED = 500;
/** GitHub's search takes five operators and 256 characters. */
const MAX_KEYWORDS = 6;
const MAX_CANDIDATES = 8;
const EXCERPT_CHARACTERS = 300;
const COMMON_WORDS = new Set(
  `about after all also and any are before being bug but can cannot could did does doesn don error expected fail failed
  fails feature for from get gets has have how incorrect instead into isn issue its not only problem question request
  return returns should some than that the then there this use used using was what when where which while why will with
  without work working works would wrong you`.split(/\s+/),
);

/**
 * Skips the run unless it may start, and says whether a stranger started it. Anyone may, by opening an issue, while
 * the day's limits last. Every other event must be a writer's.
 */
async function admit(context: IntakeContext, { approved: issue }: ThreadRequest): Promise<boolean> {
  const { forge, people, repository } = context;
  const { event, payload } = forge.context;
  const { sender, action } = payload;
  const isOpening = event === "issues" && action === "opened" && sender && !isBot(sender);
  if (!issue || !isOpening || (await people.trusts(sender))) {
    await people.requireStarter();
    await refuseOwnLabel(context);
    return false;
  }
  // The model can be talked into quoting any file.
  if (payload.repository?.private && !forge.issuesImplyCode)
    throw new Skip(
      "The repository is private, and the issue's author may not be allowed to read its code. A writer can ask for triage.",
    );
  await refuseFlood(forge, issue, repository.policy);
  return true;
}

/** With a token other than the job's, the labels that triage adds would start it again. */
async function refuseOwnLabel({ forge, repository }: IntakeContext): Promise<void> {
  const { label, changes, sender } = forge.context.payload;
  const listed = addableLabels(repository.policy).map((name) => name.toLowerCase());
  const added = label ? [label] : (changes?.added_labels ?? []);
  if (added.some(({ name }) => listed.includes(name.toLowerCase())) && sender?.login === (await forge.self()))
    throw new Skip("The label is errand's own.");
}

/** Only earlier issues count, so the runs of a flood agree on which of them go ahead, in whatever order they start. */
async function refuseFlood(forge: Forge, issue: Issue, { triage, file }: Policy): Promise<void> {
  const since = (Date.parse(issue.created_at ?? "") || Date.now()) - DAY_MS;
  const skip = (why: string): Skip => new Skip(`${why} A writer can still ask for triage in a comment.`);
  const tooMany = `in the 24 hours before this one, and "triage.per_day" in ${file} is ${triage.per_day}.`;
  if (triage.per_day === 0) throw skip(`"triage.per_day" in ${file} is 0.`);
  const earlier = new Set<number>();
  const byAuthor = new Set<number>();
  let seen = 0;
  for await (const other of forge.issuesSince(since)) {
    if (other.number < issue.number && !other.pull_request) {
      earlier.add(other.number);
      if (other.user?.login === issue.user?.login) byAuthor.add(other.number);
    }
    if (byAuthor.size >= PER_AUTHOR) throw skip("Its author opened three issues in the 24 hours before this one.");
    if (earlier.size >= triage.per_day) throw skip(`At least ${earlier.size} issues were opened ${tooMany}`);
    if (++seen >= MAX_COUNTED) throw skip(`${MAX_COUNTED} issues and pull requests were opened around this one.`);
  }
}

/** The triage of an issue. It fills in `origin` once the run may start. */
export async function triageWork(context: IntakeContext, request: ThreadRequest, origin: Origin): Promise<JobWork> {
  const { forge, remote, inputs, people, repository } = context;
  const { policy, branches } = repository;
  const isCapped = await admit(context, request);
  // With a broken policy the daily limits are unknown, so a stranger's issue gets no comment: a flood would get many.
  if (repository.policyFault && isCapped) throw repository.policyFault;
  Object.assign(origin, { ...originOf(request, policy.trigger.label), label: undefined, isTriage: true });
  if (repository.policyFault) throw repository.policyFault;
  const issue = request.approved ?? (await readNamedIssue(forge, request.number));
  if ("head" in issue || issue.pull_request)
    throw new Skip(`#${issue.number} is a pull request, and triage is for issues.`, { answer: !!request.command });

  const notices: string[] = [];
  const branch = baseBranch(context, "", notices);
  const commit = branches.get(branch) ?? repository.trusted;
  const fromStranger = !(await people.trusts(issue.user));
  const [posts, similar] = await Promise.all([
    forge.context.payload.action === "opened" && request.approved ? [] : readPosts(forge, issue.number, false),
    findCandidates(context, issue, fromStranger),
    remote.fetch([commit], forge.signal),
  ]);
  const said = (await trustedPosts(people, posts, approvalTime(request))).filter(
    ({ body }) => !jobNamedBy(wordsAfter(policy.trigger.phrase, body)) || body.trim().includes("\n"),
  );
  // The model reads a stranger's issue anyway, so their later replies add no risk.
  const replies = posts.filter(({ user }) => fromStranger && user && user.login === issue.user?.login);
  const report = describeTask(forge, {
    subjects: [{ issue, opening: openingOf(issue), isPull: false }],
    discussion: inOrder([...said, ...replies]),
    admitted: replies,
    runs: [],
    request: [],
  });
  const [pictures, files] = await Promise.all([
    fetchImages(forge, report.imageLinks),
    describeFiles(forge, report.links),
  ]);

  const labels = addableLabels(policy);
  const text = [
    section("The issue to triage", [quoted(report.text)]),
    files.text,
    similar.text,
    labels.length > 0 && `## Labels that you may add\n\n${JSON.stringify(labels)}`,
    extraInstructions(inputs.prompt),
  ];
  return {
    task: { text: text.filter(Boolean).join("\n\n"), images: pictures.images },
    start: await startAt(remote.repo, commit),
    notices: [notices, ...[report, pictures, files, similar].map((part) => part.notices)].flat(),
    fromStranger,
    triage: { branch, labels, candidates: similar.candidates, isCapped },
  };
}

/** Never the trigger label, or a stranger's text could start a fix. */
function addableLabels({ triage, trigger }: Policy): string[] {
  return triage.labels.filter((label) => label.toLowerCase() !== trigger.label.toLowerCase());
}

/** The forge finds issues with any of the title's words, and those that share the rarest words come first. */
async function findCandidates(
  { forge, people }: IntakeContext,
  issue: Issue,
  fromStranger: boolean,
): Promise<TaskPart & { candidates: Candidate[] }> {
  const own = keywordsOf(`${issue.title}\n${visibleMarkdown(issue.body ?? "", forge).text}`).slice(0, 100);
  const inTitle = keywordsOf(issue.title);
  const terms = (inTitle.length > 1 ? inTitle : own.slice(0, MAX_KEYWORDS))
    .toSorted((a, b) => b.length - a.length)
    .slice(0, MAX_KEYWORDS);
  const notices: string[] = [];
  const hits = await (terms.length > 0 ? forge.searchIssues(terms) : Promise.resolve([])).catch((error: unknown) => {
    forge.signal.throwIfAborted();
    notices.push(`The search for duplicates failed: ${messageOf(error)}`);
    return [];
  });

  const others = [...new Map(hits.map((hit) => [hit.number, hit])).values()]
    .filter(({ number, pull_request }) => number !== issue.number && !pull_request)
    .map((hit) => {
      const [title, body] = [new Set(keywordsOf(hit.title)), new Set(keywordsOf(hit.body ?? ""))];
      return { hit, title, shared: own.filter((word) => title.has(word) || body.has(word)) };
    });
  const rarity = new Map(
    own.map((word) => [
      word,
      Math.log(1 + others.length / others.filter(({ shared }) => shared.includes(word)).length),
    ]),
  );
  const scoreOf = ({ title, shared }: (typeof others)[number]): number =>
    shared.reduce(
      (sum, word) => sum + (rarity.get(word) ?? 0) * (title.has(word) ? 3 : 1) * (inTitle.includes(word) ? 3 : 1),
      0,
    );
  const best = others.toSorted((a, b) => scoreOf(b) - scoreOf(a)).slice(0, MAX_CANDIDATES);

  // A writer's issue is triaged with all that the policy grants, so no stranger's words may come in by the search.
  const mayRead = fromStranger ? () => true : await people.trustedAmong(best.map(({ hit }) => hit.user));
  const lines: string[] = [];
  for (const { hit, shared } of best) {
    const heading = `#${hit.number} (${hit.state})`;
    if (mayRead(hit.user)) {
      const { text } = visibleMarkdown(hit.body ?? "", forge);
      const excerpt = text.replace(/\s+/g, " ").slice(0, EXCERPT_CHARACTERS);
      lines.push(`${heading}\n${quoted(`${visibleCharacters(hit.title)}\n${excerpt}`.trim())}`);
    } else lines.push(`${heading} shares these words with it: ${shared.slice(0, 20).join(" ")}`);
  }
  return {
    text: section("Issues that a search found. Name one as a duplicate only if it is the same problem", lines),
    candidates: best.map(({ hit }) => ({ number: hit.number, isOpen: hit.state === "open" })),
    notices,
  };
}

/** Plain lower-case words, so that nothing in an issue can act as an operator or a qualifier of the search. */
function keywordsOf(text: string): string[] {
  const words = text.toLowerCase().match(/\p{L}[\p{L}\p{M}\d_]{2,29}/gu) ?? [];
  return [...new Set(words)].filter((word) => !COMMON_WORDS.has(word));
}
