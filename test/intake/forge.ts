import { onTestFinished } from "vitest";
import { connectRemote } from "../../src/git/remote.ts";
import { openRepository } from "../../src/git/repository.ts";
import { context as toolkit } from "@actions/github";
import { connectForge } from "../../src/forge/connect.ts";
import { readContext } from "../../src/forge/context.ts";
import { withMarker } from "../../src/forge/marker.ts";
import { intake } from "../../src/intake/intake.ts";
import { GUIDANCE } from "../../src/intake/task-text.ts";
import { BOT, startFakeGitHub } from "../support/fake-github.ts";
import { git, tempDir } from "../support/repo.ts";

export const RESOLVE = GUIDANCE.issue;
export const POLICY = ".github/errand.yml";

/** A fake GitHub that lasts for one test. */
export async function forge(files = {}, options = {}) {
  const github = await startFakeGitHub({ files: { "a.txt": "one\ntwo\nthree\n", ...files }, ...options });
  onTestFinished(() => github.close());
  return github;
}

/** The job's context, as the action would read it in this environment. */
export function contextOf(env) {
  const own = process.env;
  process.env = env;
  const event = new toolkit.constructor();
  process.env = own;
  return readContext(env, event);
}

/** What the action hands to `intake` and `planWork`. */
export async function intakeOf(
  github,
  event,
  { checkout = github.checkout(), env, token = github.token, ...inputs } = {},
) {
  const context = contextOf(github.env(event, env));
  return {
    forge: connectForge({ context, token, signal: new AbortController().signal }),
    remote: connectRemote(await openRepository(checkout, tempDir()), { url: `${context.repoUrl}.git`, token }),
    inputs: { policyFile: POLICY, deliver: "pr", ...inputs },
  };
}

/** All that intake gives, in one object. `kind` is `assigned`, or the conclusion of a run that has no work. */
export async function assigned(github, event, options) {
  const given = await intakeOf(github, event, options);
  const { origin, assignment, destination, result } = await intake(given);
  const found = result
    ? { kind: result.conclusion, reason: result.reason, origin }
    : { kind: "assigned", origin, declined: [], ...assignment, ...destination };
  return Object.defineProperty(found, "repo", { value: given.remote.repo });
}

let runs = 0;

/** The body of a comment or pull request that a run left. */
export function report(marker) {
  return withMarker("**A report**", { run: `run-${++runs}`, conclusion: "verified", ...marker });
}

/** Pushes a commit under the name that errand commits with. */
export function pushAsErrand(github, branch, files, message = "Fix it\n\nErrand-Conclusion: verified") {
  const commit = github.push(branch, files);
  const identity = ["-c", `user.name=${BOT}`, "-c", `user.email=41898282+${BOT}@users.noreply.github.com`];
  const own = git(github.bare, ...identity, "commit-tree", `${commit}^{tree}`, "-p", `${commit}^`, "-m", message);
  git(github.bare, "update-ref", `refs/heads/${branch}`, own);
  return own;
}

/** Issue 1, worked on once: errand's comment, branch and pull request 2. */
export function afterFirstRun(github, marker = {}, issue = {}) {
  github.addIssue({ title: "Count further", body: "It stops at three.", ...issue });
  github.addLabel(1, "errand");
  github.issue(1).labels = [];
  const commit = pushAsErrand(github, "errand/issue-1", { "a.txt": "one\ntwo\nthree\nfour\n" });
  const body = report({ notes: "Added four.", commit, ...marker });
  github.addPull({ head: "errand/issue-1", title: "Count to four", body, author: github.login });
  github.addComment(1, body, github.login);
  return commit;
}
