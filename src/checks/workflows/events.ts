// Which events of a pull request start a workflow, and what its expressions may know of them.
import { passesFilter } from "../../policy/glob.ts";
import { table } from "../documents.ts";
import type { CheckJob, PlanOptions } from "../types.ts";
import { FROM_EVENT, partly, type Scope, unknown } from "./expressions.ts";
import { listOf } from "./parse.ts";

/** The events by which errand's pull request and the push of its branch start a workflow. */
export function* triggersOf(on: unknown, branch?: string): Generator<{ event: string; filter?: CheckJob["filter"] }> {
  const events =
    typeof on === "string" || Array.isArray(on)
      ? Object.fromEntries(listOf(on).map((name) => [String(name), {}]))
      : table(on);
  for (const event of ["pull_request", "push"].filter((name) => name in events)) {
    const settings = table(events[event]);
    const list = (key: string): string[] | undefined => (settings[key] ? listOf(settings[key]).map(String) : undefined);
    const name = event === "push" ? "errand/change" : branch;
    const [only, ignore] = [list("branches"), list("branches-ignore")];
    if (event === "push" && !only && !ignore && (settings.tags || settings["tags-ignore"])) continue;
    if (name !== undefined && !passesFilter(name, { paths: only, ignore })) continue;
    if (list("types")?.some((type) => ["opened", "synchronize", "ready_for_review"].includes(type)) === false) continue;
    const filter = { paths: list("paths"), ignore: list("paths-ignore") };
    yield { event, filter: filter.paths || filter.ignore ? filter : undefined };
  }
}

/** What is true of every pull request of errand's. None of it comes from an event. */
export function scopeOf(event: string, { branch, repository: name }: PlanOptions): Scope {
  const repository = name ?? unknown("github.repository");
  const head = `errand/${FROM_EVENT}`;
  const isPull = event === "pull_request";
  const actor = "github-actions[bot]";
  const repo = partly("github.repo.", {
    full_name: repository,
    fork: false,
    ...(branch && { default_branch: branch }),
  });
  const pull = partly("github.event.pull_request.", {
    draft: false,
    merged: false,
    labels: [],
    user: partly("github.user.", { login: actor }),
    head: partly("github.head.", { ref: head, sha: "HEAD", repo }),
    base: partly("github.base.", { sha: unknown("$ERRAND_BASE"), repo, ...(branch && { ref: branch }) }),
  });
  const github = partly("github.", {
    event_name: event,
    repository,
    ...(name && { repository_owner: name.split("/")[0] }),
    ...(branch && { base_ref: isPull ? branch : "" }),
    actor,
    head_ref: isPull ? head : "",
    ref: isPull ? `refs/pull/${FROM_EVENT}/merge` : `refs/heads/${head}`,
    ref_name: isPull ? `${FROM_EVENT}/merge` : head,
    ref_type: "branch",
    sha: "HEAD",
    token: unknown("secrets.GITHUB_TOKEN"),
    workspace: unknown("$GITHUB_WORKSPACE"),
    event: partly("github.event.", {
      action: isPull ? "opened" : null,
      pull_request: isPull ? pull : null,
      repository: repo,
      inputs: null,
      label: null,
      schedule: null,
    }),
  });
  return {
    ...Object.fromEntries(
      ["secrets", "vars", "needs", "steps", "job", "jobs", "strategy"].map((context) => [
        context,
        partly(`${context}.`),
      ]),
    ),
    github,
    gitea: github,
    forge: github,
    runner: partly("runner.", { os: "Linux", arch: "X64", debug: null, temp: unknown("$RUNNER_TEMP") }),
    env: {},
    inputs: {},
    matrix: {},
  };
}
