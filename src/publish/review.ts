import { messageOf } from "../errors.ts";
import { createOnce, isRefusal, statusOf } from "../forge/client.ts";
import { type Marker, digestOf, readMarker, withMarker } from "../forge/marker.ts";
import { isFromFork } from "../forge/objects.ts";
import type { Origin } from "../intake/types.ts";
import { BODY_LIMIT } from "../report/markdown/syntax.ts";
import { renderInline, renderReview } from "../report/review.ts";
import type { Delivery } from "../report/types.ts";
import type { Review, ReviewFinding } from "../run/review/types.ts";
import type { Result } from "../run/types.ts";
import type { PublishContext } from "./state.ts";

/**
 * Posts the run's one review, unless an earlier call has. Comments that the forge refuses move to the summary, and if it
 * refuses that too, `asComment` gets the text.
 */
export async function publishReview(
  { forge, state, save, log }: PublishContext,
  { pull, isRequested, phrase }: NonNullable<Origin["review"]>,
  { result, review, delivery }: { result: Result; review: Review; delivery: Delivery },
  asComment: (text: string, marker: Marker) => Promise<void>,
): Promise<void> {
  if (!isRequested && !hasNews(result, review)) return log.line("The review has nothing new, so it is not posted.");
  const find = async (): Promise<true | undefined> =>
    (await forge.reviews(pull)).some(({ kind, body }) => kind === "review" && readMarker(body)?.run === state.run) ||
    undefined;
  if (state.review === "posted" || (state.review === "sent" && (await find()))) return;

  const now = await forge.pull(pull).catch(() => undefined);
  const movedTo = now && now.head.sha !== review.commit ? now.head.sha : undefined;
  const canFix = now !== undefined && !isFromFork(now);
  const summary = (inline: ReviewFinding[]): [string, Marker] => {
    const marker = summaryMarker(state.run, result, review, inline);
    const limit = BODY_LIMIT - withMarker("", marker).length;
    return [renderReview(result, review, { ...delivery, phrase }, { inline, movedTo, canFix, limit }), marker];
  };
  const all = movedTo && !forge.commentsOnOldCommits ? [] : review.findings.filter(({ proof }) => proof?.isInDiff);
  // A refusal does not say which comment it is about, so each is left out in turn, and then all are.
  const without = all.length > 1 ? all.map((refused) => all.filter((finding) => finding !== refused)) : [];
  let refusal: unknown;
  for (const inline of state.commented ? [] : [all, ...without, ...(all.length > 0 ? [[]] : [])]) {
    if (refusal && statusOf(refusal) !== 422 && inline.length > 0) continue;
    const comments = inline.map((finding) => ({
      path: finding.path,
      line: finding.line,
      endLine: finding.endLine,
      body: withMarker(renderInline(finding), {
        run: state.run,
        conclusion: result.conclusion,
        tests: digestsOf([finding]),
      }),
    }));
    const create = async (): Promise<true> => {
      await forge.createReview(pull, { commit: review.commit, body: withMarker(...summary(inline)), comments });
      return true;
    };
    save({ review: "sent" });
    try {
      await createOnce({ create, find }, forge.signal);
      return save({ review: "posted" });
    } catch (error) {
      if (!isRefusal(error) && (await find())) return save({ review: "posted" });
      // Gitea refuses a comment with a 500. An outage is left for the post step.
      if (!isRefusal(error) && (inline.length === 0 || statusOf(error) !== 500)) throw error;
      refusal = error;
    }
  }
  if (refusal) {
    const fix = statusOf(refusal) === 403 ? ' Add "pull-requests: write" to the job\'s permissions.' : "";
    log.warning(`The review was refused: ${messageOf(refusal)}.${fix}`);
  }
  save({ origin: { ...state.origin, thread: pull } });
  await asComment(...summary([]));
}

/** A run that was cancelled has usually made way for the review of a newer commit. */
function hasNews({ conclusion, stop }: Result, { findings, earlier }: Review): boolean {
  if (findings.length > 0 || earlier.some(({ state }) => state === "fixed")) return true;
  return conclusion === "partial" && stop?.kind !== "cancelled";
}

function digestsOf(findings: ReviewFinding[]): string[] {
  return findings.flatMap(({ proof }) => (proof ? digestOf(proof.test) : []));
}

function summaryMarker(run: string, { conclusion }: Result, review: Review, inline: ReviewFinding[]): Marker {
  const { commit, base, findings, earlier } = review;
  return {
    run,
    conclusion,
    tests: digestsOf(findings.filter((finding) => !inline.includes(finding))),
    fixed: earlier.flatMap(({ state, test }) => (state === "fixed" && test ? digestOf(test) : [])),
    review: {
      commit,
      base,
      findings: findings.map(({ path, line, title, source, testId, proof }) => ({
        path: path.slice(0, 200),
        line,
        title,
        source,
        testId: testId?.slice(0, 200),
        test: proof && digestOf(proof.test),
      })),
    },
  };
}
