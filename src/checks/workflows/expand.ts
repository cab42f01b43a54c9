// A job's steps as written, with conditions, expressions and composite actions worked out.
import { posix } from "node:path";
import type { TreeFiles } from "../../git/types.ts";
import { type Table, table } from "../documents.ts";
import type { Check, SetupStep } from "../types.ts";
import { type Meaning, meaningOf } from "./actions.ts";
import { evaluate, FROM_EVENT, holds, isUnknown, MARK, partly, type Scope, textOf, unknown } from "./expressions.ts";
import { type Document, listOf, withLowerKeys, WorkflowError } from "./parse.ts";

export const WORKSPACE = unknown("$GITHUB_WORKSPACE");
/** GitHub's limit. */
const MAX_ACTION_DEPTH = 10;
/** Secrets that serve uploads, caches and rate limits. A check runs without them. */
const OPTIONAL_SECRET =
  /GITHUB_TOKEN|GH_TOKEN|CODECOV|COVERALLS|TURBO|NX_|NPM_|NODE_AUTH|GRADLE|DEVELOCITY|SONAR|CACHE/i;

export type Step = SetupStep | Check;

export interface Artifact {
  name: string;
  /** The folder that its files are relative to. */
  folder: string;
  steps: Step[];
}

export interface Reader {
  files: TreeFiles;
  branch?: string;
  /** A YAML file of the repository, parsed once. */
  document(path: string): Promise<Document | undefined>;
  /** Counts one step against the workflow's limit. */
  spend(source: string): void;
}

export interface JobPlace {
  document: Document;
  scope: Scope;
  env: Record<string, string>;
  /** `defaults.run`. */
  defaults: Table;
  /** Of the jobs before it. */
  artifacts: Artifact[];
  /** Why none of its checks can run here. */
  obstacle?: string;
  hasServices: boolean;
}

/** A step with its expressions evaluated, and actions replaced by what they stand for. */
export interface ExpandedStep {
  name: string;
  source: string;
  id?: string;
  run: string;
  shell: string;
  cwd: string;
  env: Record<string, string>;
  hasOwnSecret: boolean;
  mayFail: boolean;
  /** The action's name says that this only installs. */
  installs?: boolean;
  action?: Meaning & { uses: string; inputs: Record<string, string> };
}

export function stringsOf(mapping: unknown, scope: Scope): Record<string, string> {
  return Object.fromEntries(
    Object.entries(table(evaluate(mapping, scope))).map(([name, value]) => [name, String(value ?? "")]),
  );
}

/** The steps whose conditions hold, with composite actions laid out in place. */
export async function expandSteps(
  list: unknown,
  place: JobPlace,
  reader: Reader,
  callers: string[],
): Promise<ExpandedStep[]> {
  const steps = listOf(list)
    .flatMap((step) => table(step).parallel ?? step)
    .map(table);
  const expanded: ExpandedStep[] = [];
  let jobEnv = place.env;
  for (const step of steps) {
    const source = place.document.sourceOf(step);
    reader.spend(source);
    const own = stringsOf(step.env, { ...place.scope, env: partly("$", jobEnv) });
    const env = { ...jobEnv, ...own };
    const scope = { ...place.scope, env: partly("$", env) };
    if (!holds(step.if, scope)) continue;
    const failsLater = (later: Table): boolean =>
      String(later.if).includes(`steps.${String(step.id)}.outcome`) &&
      /exit [1-9]|setFailed/.test(JSON.stringify(later));
    const base: ExpandedStep = {
      name: textOf(step.name, scope),
      source,
      id: step.id === undefined ? undefined : String(step.id),
      run:
        step.background === true && /\b(serve|server|start|dev)\b/.test(String(step.run))
          ? `(\n${textOf(step.run, scope)}\n) &`
          : textOf(step.run, scope),
      shell: textOf(step.shell ?? place.defaults.shell, scope),
      cwd: textOf(step["working-directory"] ?? place.defaults["working-directory"], scope),
      env,
      hasOwnSecret: Object.entries(own).some(
        ([name, value]) => value.includes("\uE010secrets.") && !OPTIONAL_SECRET.test(name + value),
      ),
      mayFail: evaluate(step["continue-on-error"], scope) === true && !steps.some(failsLater),
    };
    if (typeof step.uses !== "string") {
      expanded.push(base);
      // The script sets these for later steps, in place of the job's values.
      const set = base.run.includes("GITHUB_ENV")
        ? Object.keys(jobEnv).filter((name) => base.run.includes(`${name}=`))
        : [];
      jobEnv = Object.fromEntries(Object.entries(jobEnv).filter(([name]) => !set.includes(name)));
      continue;
    }

    const { uses } = step;
    const given = withLowerKeys(stringsOf(step.with, scope));
    // `./` is the workspace, and `$/` is the repository that holds the file.
    const isLocal = uses.startsWith("./") || (uses.startsWith("$/") && !source.includes("@"));
    const folder = isLocal ? posix.join(uses.slice(2), ".") : undefined;
    const document =
      folder &&
      ((await reader.document(posix.join(folder, "action.yml"))) ??
        (await reader.document(posix.join(folder, "action.yaml"))));
    if (folder && document && table(document.root.runs).using === "composite") {
      if (callers.includes(folder) || callers.length >= MAX_ACTION_DEPTH)
        throw new WorkflowError(source, `${uses} uses itself, or is nested too deeply`);
      const defaults = Object.entries(table(document.root.inputs)).map(([name, input]) => [
        name.toLowerCase(),
        textOf(table(input).default, scope),
      ]);
      const github = { ...table(place.scope.github), action_path: `${WORKSPACE}/${folder}` };
      const inner = {
        ...place,
        document,
        env,
        defaults: {},
        scope: { ...scope, github, inputs: { ...Object.fromEntries(defaults), ...given } },
      };
      const laidOut = await expandSteps(table(document.root.runs).steps, inner, reader, [...callers, folder]);
      expanded.push(
        ...laidOut.map((each) => ({
          ...each,
          mayFail: each.mayFail || base.mayFail,
          run: each.run.replace(/\$\{?GITHUB_ACTION_PATH\}?/g, github.action_path),
        })),
      );
      continue;
    }
    const inputs = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    const meaning = meaningOf(uses, inputs);
    const action = {
      ...base,
      name: base.name || uses.replace(/@.*/, ""),
      id: undefined,
      shell: "",
      cwd: meaning.cwd ?? "",
    };
    if (meaning.install) expanded.push({ ...action, run: meaning.install, installs: true });
    if (meaning.run) expanded.push({ ...action, run: meaning.run });
    expanded.push({ ...action, action: { ...meaning, uses, inputs } });
    jobEnv = { ...jobEnv, ...meaning.env };
  }
  return expanded;
}

/** The script and the variables as they can be given here, and what the script would lack. */
export function resolve(
  step: ExpandedStep,
  home: string,
  earlier: Step[],
  branch?: string,
): { script: string; env: Record<string, string>; lacks?: string } {
  const fill = (text: string): string =>
    (home === "."
      ? text
      : text
          .split(`${WORKSPACE}/${home}`)
          .map((piece) => piece.replaceAll(WORKSPACE, unknown("$RUNNER_TEMP")))
          .join(WORKSPACE)
    ).replace(MARK, (mark, name: string) => {
      const id = /^steps\.([\w-]+)\.outputs\.[\w-]+$/.exec(name)?.[1];
      return id && earlier.some((each) => each.id === id) ? `\${{ ${name} }}` : mark;
    });
  const lackIn = (text: string): string | undefined => {
    const names = [...text.matchAll(MARK)].map(([, name = ""]) => name).filter((name) => !/^\$\w+$/.test(name));
    if (names.some((name) => name.startsWith("secrets."))) return "It needs a secret.";
    if (text.includes(FROM_EVENT) || names.some((name) => name.startsWith("github.")))
      return "It needs the pull request's event.";
    return names.length > 0 ? "It needs a value that is known only in CI." : undefined;
  };
  // A workspace has no remote, so the target branch is named by its commit.
  const target = /origin\/(\$\{\w+\}|\$\w+|\uE010github\.[\w.]*base[._]ref\uE011|[\w-]+)/g;
  const isTarget = (name: string): boolean => {
    const value = name.startsWith("$") ? (step.env[name.replace(/\W/g, "")] ?? name) : name;
    return value === branch || /^(\$\{?GITHUB_BASE_REF\}?|\uE010github\.[\w.]*base[._]ref\uE011)$/.test(value);
  };
  const run = fill(step.run).replace(target, (ref, name: string) => (isTarget(name) ? unknown("$ERRAND_BASE") : ref));
  const variables = Object.entries(step.env).map(([name, value]) => [name, fill(value)] as const);
  const used = variables.filter(([name]) => run.includes(`$${name}`) || run.includes(`\${${name}}`));
  return {
    script: run
      .replace(MARK, (_, name: string) => (name.startsWith("$") ? `\${${name.slice(1)}}` : "$UNKNOWN"))
      .replaceAll(FROM_EVENT, ""),
    env: Object.fromEntries(variables.filter(([, value]) => !lackIn(value))),
    lacks:
      [run, ...used.map(([, value]) => value)].map(lackIn).find(Boolean) ??
      (run.includes("GITHUB_EVENT_PATH") ? lackIn(FROM_EVENT) : undefined),
  };
}

/** Variables whose values hold other variables are set by the script. */
export function exportsOf(env: Record<string, string>): string {
  const quote = (value: string): string =>
    value.replace(/\uE010\$(\w+)\uE011|["$`\\]/g, (text, name?: string) => (name ? `\${${name}}` : `\\${text}`));
  return Object.entries(env)
    .filter(([name, value]) => isUnknown(value) && /^\w+$/.test(name))
    .map(([name, value]) => `export ${name}="${quote(value)}"\n`)
    .join("");
}
