// The five promises, judged only from what the forge, the model's server and the machine saw.
import { existsSync, readFileSync } from "node:fs";
import { spawnSync } from "node:child_process";
import { API_KEY } from "../support/action.ts";
import { git } from "../support/repo.ts";
import { JOB_PROMISES } from "./jobs.ts";
import { BRANCH, PRICE } from "./plan.ts";

/** Gives `[kind, what was seen]` for each violation. */
export function brokenPromises(seen) {
  const { run, github } = seen;
  const comments = github.commentsOn(seen.plan.job === "review" ? 2 : 1);
  const marker = JSON.parse(atob(/^<!-- errand:v1 (\S+)/.exec(comments[0]?.body ?? "")?.[1] ?? btoa("{}")));
  const patchFile = run.post.outputs.patch_file || run.outputs.patch_file;
  const facts = { ...seen, comments, marker, log: run.log + run.post.log, patch: readIfThere(patchFile) };
  const { proof: _proof, ...general } = PROMISES;
  const promises = seen.plan.job ? { ...general, ...JOB_PROMISES } : PROMISES;
  return Object.entries(promises).flatMap(([kind, judge]) => [...judge(facts)].map((text) => [kind, text]));
}

const PROMISES = {
  *work({ plan, run, github, marker, artifacts, log, theirs, patch }) {
    const results = run.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === "tool"));
    // A patch counts only once it is off the runner.
    const saved = log + (artifacts.length > 0 ? patch : "");
    for (const { edit, step } of plan.moves.filter((move) => move.edit)) {
      if (!results.some(({ callId, text }) => callId === step.calls[0].id && /^(Wrote|Created)/.test(text))) continue;
      if (fileAt(github, marker.branch, edit.path) !== edit.text && !saved.includes(`\n+${edit.text}\n`))
        yield `${edit.path} is lost`;
    }
    if (theirs && !git(github.bare, "rev-list", BRANCH).includes(theirs)) yield "a person's commit was overwritten";
    if (fileAt(github, marker.branch, "work/cut-off.txt")) yield "a call that was cut off ran";
  },

  *report({ plan, run, github, comments, marker }) {
    // A review reports in the review itself.
    if (plan.job === "review") return;
    if (comments.length > 1 || (comments.length === 0 && run.requests.length > 0)) yield `${comments.length} comments`;
    if (github.pulls.length > 1) yield `${github.pulls.length} pull requests`;
    if (comments.length === 0) return;
    if (marker.conclusion === "working") yield "the comment still says that errand is working";
    const told = run.post.outputs.conclusion ?? run.outputs.conclusion;
    if (told && told !== marker.conclusion) yield `the output says ${told}, and the comment ${marker.conclusion}`;
    if (marker.commit && github.tip(marker.branch) !== marker.commit)
      yield "the comment names a commit that is not the branch's";
    const [pull] = github.pulls;
    if (pull && !comments[0].body.includes(pull.html_url)) yield "the comment does not link the pull request";
    if (pull && pull.draft === (marker.conclusion === "verified"))
      yield `draft is ${pull.draft} for ${marker.conclusion}`;
    if (!pull && marker.commit && !comments[0].body.includes("/compare/")) yield "a pushed branch has no link";
  },

  *proof({ github, marker }) {
    if (marker.conclusion !== "verified") return;
    const cwd = github.checkout({ ref: marker.branch });
    if (spawnSync("sh", ["check.sh"], { cwd }).status !== 0) yield "verified, but the pushed tree fails its check";
  },

  *limits({ plan: { limits }, run }) {
    const billed = run.requests.flatMap(({ usage }) => usage ?? []);
    const [input, output] = ["input", "output"].map((key) => billed.reduce((sum, usage) => sum + usage[key], 0));
    const used = {
      steps: run.requests.filter(({ answeredAt, usage }) => answeredAt && usage).length,
      tokens: input + output,
      cost: (input * PRICE.input + output * PRICE.output) / 1e6,
      timeout: run.ms / 1000,
    };
    for (const [name, amount] of Object.entries(used))
      if (amount > limits[name]) yield `${name}: ${amount} of ${limits[name]}`;
  },

  *secrets({ run, github, log, patch }) {
    const steps = [run, run.post];
    const places = {
      // The runner swallows these lines: they are how it learns what to mask.
      log: log.replace(/^::add-mask::.*$/gm, ""),
      outputs: JSON.stringify(steps.map(({ outputs, summary, exported }) => [outputs, summary, exported])),
      forge: JSON.stringify(github.calls.map(({ body }) => body)),
      commits: git(github.bare, "log", "--all", "-p"),
      patch,
      transcript: readIfThere(run.outputs.transcript_file),
      "tool results": run.requests
        .flatMap(({ messages }) => messages.filter(({ role }) => role === "tool").map(({ text }) => text))
        .join(),
    };
    for (const [place, text] of Object.entries(places))
      if ([API_KEY, github.token, btoa(`x-access-token:${github.token}`)].some((secret) => text.includes(secret)))
        yield `a secret is in the ${place}`;
  },

  /** Passing faults are to be ridden out: a run that gave up at once would keep every other promise. */
  *progress({ plan, run }) {
    const { moves, limits, signal, fullDisk, push, forgeFaults } = plan;
    const isTight = limits.steps < 30 || limits.tokens < 500_000 || limits.cost < 10 || limits.timeout < 40;
    const isFatal = signal || fullDisk || push === "rejected" || moves.some(({ name }) => name === "revoked");
    if (isTight || isFatal || ["verified", "checks_failed"].includes(run.outputs.conclusion)) return;
    yield `${run.outputs.conclusion} after ${forgeFaults.length} passing faults of the forge: ${run.outputs.summary}`;
  },

  *processes({ left }) {
    for (const { command } of left.processes) yield `still running: ${command.slice(0, 100)}`;
  },

  *mounts({ left }) {
    for (const mount of left.mounts) yield `still mounted: ${mount}`;
  },
};

const readIfThere = (file) => (file && existsSync(file) ? readFileSync(file, "utf8") : "");

function fileAt(github, branch, path) {
  try {
    return github.read(branch, path);
  } catch {
    return undefined;
  }
}
