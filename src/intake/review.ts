import { SetupError } from "../errors.ts";
import { statusOf } from "../forge/client.ts";
import { isDraft } from "../forge/forge.ts";
import { asPost, isFromFork, openingOf, type Post } from "../forge/objects.ts";
import { mergeBase, reapply } from "../git/merge.ts";
import { diffEntries, treeOf, withEntries } from "../git/trees.ts";
import type { EarlierFinding, ReviewInput } from "../run/review/types.ts";
import type { Start } from "../run/types.ts";
import { fetchImages } from "./attachments.ts";
import { keyOf, type OwnPost, ownPosts, readPosts, trustedPosts } from "./discussion.ts";
import { describeReferences } from "./references.ts";
import { openTests } from "./shown-tests.ts";
import { Skip } from "./skip.ts";
import { describeTask, extraInstructions } from "./task-text.ts";
import { approvalTime, originOf, type ThreadRequest } from "./trigger.ts";
import type { IntakeContext, JobWork, Origin } from "./types.ts";

/** The review of a pull request at its current commit. It fills in `origin`. A fork is fetched, and never checked out. */
export async function reviewWork(context: IntakeContext, request: ThreadRequest, origin: Origin): Promise<JobWork> {
  const { forge, remote, repository, people, inputs } = context;
  const { number, command } = request;
  const { label, phrase } = repository.policy.trigger;
  const isRequested = command !== undefined || forge.context.payload.pull_request?.number !== number;
  // Only somebody who asked hears why there is no review.
  if (isRequested) Object.assign(origin, { ...originOf(request, label), label: undefined });
  origin.review = { pull: number, isRequested, phrase };
  if (repository.policyFault) throw repository.policyFault;

  const pull = await forge.pull(number).catch((error: unknown) => {
    if (statusOf(error) !== 404) throw error;
    const reason = `#${number} is not a pull request, so there is nothing to review.`;
    throw inputs.issue ? new SetupError(reason) : new Skip(reason, { answer: true });
  });
  const fromStranger = isFromFork(pull);
  const ask = `A writer can comment \`${phrase} review\` to have it reviewed.`;
  if (pull.state !== "open") throw new Skip(`#${number} is closed.`, { answer: true });
  if (!isRequested && fromStranger) throw new Skip(`#${number} comes from a fork. ${ask}`);
  if (!isRequested && isDraft(pull)) throw new Skip(`#${number} is a draft. ${ask}`);

  const commit = pull.head.sha;
  const target = repository.branches.get(pull.base.ref) ?? pull.base.sha;
  const [base, posts] = await Promise.all([
    mergeBase(remote, commit, target, forge.signal),
    readPosts(forge, number, true),
  ]);
  if (!base)
    throw new SetupError(`#${number} and ${pull.base.ref} have no commit in common, so there is no diff to review.`);
  await remote.fetch([base], forge.signal);
  const start = { commit, tree: await treeOf(remote.repo, commit), base };

  const opening = openingOf(pull);
  const asked = command ? [asPost(command.kind, number, command.source)] : [];
  const [trusted, own] = await Promise.all([
    trustedPosts(people, [opening, ...posts], approvalTime(request)),
    ownPosts(forge, posts),
  ]);
  const discussion = trusted.filter((post) => post !== opening && !asked.some((one) => keyOf(one) === keyOf(post)));
  const task = describeTask(forge, {
    subjects: [{ issue: pull, opening, isPull: true }],
    discussion,
    admitted: [],
    runs: [],
    request: asked,
  });
  // A fork's review runs under a stranger's limits, so it may read any issue. Otherwise a writer must have named it.
  const approvalOf = (post: Post): number | undefined => {
    if (fromStranger) return Infinity;
    if (post !== opening) return post.updatedAt;
    return trusted.includes(opening) ? post.createdAt : undefined;
  };
  const mentions = [...task.shown].map(([post, text]) => ({ text, approvedAt: approvalOf(post) }));
  // Words after the command ask for another look at everything.
  const hasWords = asked.some(({ body }) => body.trim().includes("\n"));
  const [references, { images, notices }, since] = await Promise.all([
    describeReferences(context, mentions, [number]),
    fetchImages(forge, task.imageLinks),
    hasWords ? undefined : lastRead(context, own, start),
  ]);
  const text = [task.text, references.text, extraInstructions(inputs.prompt)];
  return {
    task: { text: text.filter(Boolean).join("\n\n"), images },
    start,
    fromStranger,
    isOptional: !isRequested,
    review: { earlier: earlierFindings(own), since },
    notices: [...task.notices, ...references.notices, ...notices],
  };
}

function earlierFindings(own: OwnPost[]): EarlierFinding[] {
  const open = openTests(own);
  const findings = new Map<unknown, EarlierFinding>();
  for (const { test: digest, ...note } of own.flatMap(({ marker }) => marker.review?.findings ?? [])) {
    const test = open.get(digest ?? "")?.test;
    if (!digest || test) findings.set(digest ?? note, { ...note, test });
  }
  return [...findings.values()];
}

/** The change as the last whole review read it, put on today's base, so that a merge or a rebase does not count as new. */
async function lastRead({ forge, remote }: IntakeContext, own: OwnPost[], start: Start): Promise<ReviewInput["since"]> {
  const last = own.findLast(({ marker }) => marker.review && marker.conclusion === "reviewed")?.marker.review;
  if (!last) return undefined;
  const { repo } = remote;
  const { commit, base } = last;
  try {
    await remote.fetch([commit, base], forge.signal);
    if (base === start.base) return { commit, tree: await treeOf(repo, commit) };
    const { tree, conflicts } = await reapply(repo, { from: base, to: commit, onto: start.base });
    const changes = await diffEntries(repo, start.base, tree);
    const onBase = changes.flatMap(({ path, before }) => (conflicts.includes(path) ? before : []));
    return { commit, tree: await withEntries(repo, tree, onBase) };
  } catch {
    // After a forced push the forge may have dropped that commit, and then everything is read again.
    return undefined;
  }
}
