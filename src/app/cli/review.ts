import { SetupError } from "../../errors.ts";
import { gitInCheckout } from "../../git/command.ts";
import { discardRepository } from "../../git/repository.ts";
import { treeOf } from "../../git/trees.ts";
import { displayPath } from "../../paths.ts";
import { describeChecks, describeEvidence, describeUnread, linesOf, summarizeReview } from "../../report/review.ts";
import { printable, shellWord, visible } from "../../report/text.ts";
import { describeCost, describeTokens } from "../../report/wording.ts";
import type { LocalSetup, RunFlags } from "../../run/local.ts";
import { earlyResult, outputsOf } from "../../run/result.ts";
import type { ReviewFinding } from "../../run/review/types.ts";
import type { Result } from "../../run/types.ts";
import { clip, firstFew } from "../../text.ts";
import { EXIT } from "./exit-codes.ts";
import { performInTerminal, prepareWithConsent } from "./local-run.ts";
import { Progress } from "./run/progress.ts";
import { renderWarnings } from "./run/result.ts";
import { inert, inertJson, type Paint, painter, printError } from "./terminal/output.ts";

interface Flags extends RunFlags {
  prompt?: string;
  json?: boolean;
  quiet?: boolean;
}

/** Reviews the working tree against the commit where it left `target`, and changes nothing. */
export async function review(target: string | undefined, flags: Flags): Promise<number> {
  let setup: LocalSetup | undefined;
  let result: Result;
  let wasInterrupted = false;
  try {
    setup = await prepareWithConsent(flags);
    ({ result, wasInterrupted } = await work(setup, await findBase(setup, target), flags));
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    result = earlyResult("error", error.message);
  } finally {
    if (setup) discardRepository(setup.repo);
  }

  for (const warning of renderWarnings(result, painter(process.stderr))) console.error(inert(warning));
  if (result.conclusion === "error") printError(result.reason ?? "");
  if (flags.json) console.log(inertJson({ ...outputsOf(result), review: result.review }));
  else if (result.conclusion !== "error") console.log(inert(render(result, painter(process.stdout))));
  if (result.review?.findings.some(({ proof }) => proof)) return EXIT.proved;
  return wasInterrupted && result.conclusion === "partial" ? EXIT.interrupted : EXIT[result.conclusion];
}

async function findBase({ repo, defaultCommit }: LocalSetup, target: string | undefined): Promise<string> {
  const named = target ?? defaultCommit;
  if (!named) throw new SetupError("The default branch was not found. Name the base: errand review BRANCH");
  return gitInCheckout(repo.root, "merge-base", "--end-of-options", named, "HEAD").catch(() => {
    throw new SetupError(`${JSON.stringify(named)} is not a branch or a commit that shares history with HEAD.`);
  });
}

async function work(
  setup: LocalSetup,
  base: string,
  flags: Flags,
): Promise<{ result: Result; wasInterrupted: boolean }> {
  const { repo, redactor, start } = setup;
  if ((await treeOf(repo, base)) === start.tree) {
    const reason = `Nothing differs from ${base.slice(0, 7)}. To review commits, name their base, as in: errand review HEAD~1`;
    return { result: earlyResult("skipped", reason), wasInterrupted: false };
  }
  const messages = await repo.git(["log", "--reverse", "--max-count=50", "--format=%B", `${base}..${repo.head}`]);
  const text = [
    messages.trim()
      ? `The commits of the change:\n\n${clip(messages.trim(), 10_000)}`
      : "The change is not committed yet.",
    flags.prompt && `## Extra instructions\n\n${flags.prompt}`,
  ];
  return performInTerminal(
    { ...setup, job: "review", start: { ...start, base } },
    { text: text.filter(Boolean).join("\n\n") },
    new Progress(redactor, flags.quiet === true),
    (result) => ({ result }),
  );
}

function render({ review: found, reason, spend, transcriptFile }: Result, paint: Paint): string {
  if (!found) return printable(reason ?? "");
  const list = (paths: string[]): string => firstFew(paths, 20, (path) => visible(displayPath(path))).join(", ");
  const summary = [
    [
      paint("bold", summarizeReview(found, `the changes since ${found.base.slice(0, 7)}`)),
      describeChecks(found, visible),
      ...describeUnread(found, list),
    ].join(" "),
    reason && printable(reason),
    paint(
      "dim",
      `${describeCost(spend.cost)} · ${describeTokens(spend)} · errand report ${shellWord(transcriptFile ?? "")}`,
    ),
  ];
  const findings = found.findings.toSorted((a, b) => Number(!a.proof) - Number(!b.proof));
  return [...findings.map((finding) => renderFinding(finding, paint)), summary.filter(Boolean).join("\n")].join("\n\n");
}

function renderFinding(finding: ReviewFinding, paint: Paint): string {
  const { path, title, body, proof, whyUnproved } = finding;
  const part = (label: string, text: string): string =>
    `${paint("dim", printable(label))}\n${visible(text).replace(/^(?=.)/gm, "    ")}`;
  const parts = [
    `${paint(["bold", proof ? "red" : "yellow"], proof ? "Proved" : "Unproved")} ${paint("bold", visible(`${path}:${linesOf(finding)}: ${title}`))}`,
    printable(body),
    whyUnproved && paint("dim", printable(whyUnproved)),
    proof?.suggestion !== undefined && part("Suggestion:", proof.suggestion),
    ...(proof?.test.files.map((file) => part(`${file.path}:`, file.text)) ?? []),
    proof && part(`${describeEvidence(proof)}:`, `$ ${proof.test.command}\n${printable(proof.output)}`),
  ];
  return parts.filter(Boolean).join("\n");
}
