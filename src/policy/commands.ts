import { matchesGlob } from "./glob.ts";
import { allows, catches, compileRule, type Rule } from "./rules.ts";
import { readLine } from "./shell/invocations.ts";
import { show } from "./shell/words.ts";
import { flowList } from "./suggest.ts";
import type { Objection, Policy, Verdict } from "./types.ts";

/** Commands that no policy allows, under the reason that the model is given. */
export const BUILT_IN_DENIALS: Record<string, string[]> = {
  "Pushing is always denied: leave the change in the working tree, and errand delivers it.": [
    "git push",
    "git send-pack",
    "git http-push",
    "git subtree push",
    "git lfs push",
    "gh pr create",
    "gh pr merge",
  ],
  "Publishing is always denied.": [
    "npm publish",
    "npm pub",
    "npm unpublish",
    "pnpm publish",
    "yarn publish",
    "yarn npm publish",
    "bun publish",
    "deno publish",
    "jsr publish",
    "lerna publish",
    "changeset publish",
    "vsce publish",
    "cargo publish",
    "twine upload",
    "uv publish",
    "poetry publish",
    "pdm publish",
    "hatch publish",
    "flit publish",
    "gem push",
    "nuget push",
    "dotnet nuget push",
    "mvn{,w} deploy",
    "mvn{,w} clean deploy",
    "gradle{,w} publish",
    "docker push",
    "docker image push",
    "podman push",
    "helm push",
    "gh release create",
    "gh release upload",
  ],
  "Running as another user is always denied.": ["sudo", "doas", "su", "pkexec"],
};

type Commands = Policy["commands"];
type Restriction = Rule & { decision: Objection["decision"]; builtIn?: string };
/** `rule` is the policy's own rule behind it. Without one, no edit to the policy lifts it. */
type Finding = Pick<Objection, "decision" | "reason"> & { rule?: string };

const MAX_NAMED = 20;

const BUILT_IN: Restriction[] = Object.entries(BUILT_IN_DENIALS).flatMap(([builtIn, rules]) =>
  rules.flatMap(compileRule).map((rule) => ({ ...rule, decision: "deny", builtIn })),
);

/** Judges every command in a line of bash. The strictest finding stands for the whole line. */
export function judgeCommand({ commands }: Policy, line: string): Verdict {
  const listed = (["deny", "ask"] as const).flatMap((decision) =>
    commands[decision].flatMap(compileRule).map((rule) => ({ ...rule, decision })),
  );
  const restrictions = [...BUILT_IN, ...listed];
  const allowed = commands.allow.flatMap(compileRule);
  const { invocations, problem } = readLine(line);

  const findings = problem ? [unjudged(commands, problem)] : [];
  const wanted = new Set<string>();
  for (const { words, needsAllowing } of invocations) {
    const caught = restrictions.flatMap((rule) => restrict(commands, rule, words) ?? []);
    findings.push(...caught);
    if (commands.default === "allow" || !needsAllowing || allowed.some((rule) => allows(rule, words))) continue;
    wanted.add(ruleFor(words));
    const reason = `No rule allows \`${show(words)}\`, and commands.default is ${commands.default}.`;
    if (caught.length === 0) findings.push({ decision: commands.default, reason, rule: "" });
  }

  const finding = findings.find(({ decision }) => decision === "deny") ?? findings[0];
  if (!finding) return { decision: "allow" };
  const canFix = findings.every(({ rule }) => rule !== undefined) && wanted.size <= MAX_NAMED;
  const { decision, reason } = finding;
  return {
    decision,
    kind: "command",
    subject: line,
    reason,
    ...(canFix && { mend: policyFix(commands, findings, wanted) }),
  };
}

function restrict(commands: Commands, rule: Restriction, words: string[]): Finding | undefined {
  const match = catches(rule, words);
  if (match === "no") return undefined;
  const { decision, text, builtIn } = rule;
  if (match === "perhaps") {
    return unjudged(commands, `\`${show(words)}\` could turn out to be \`${text}\`. Write its arguments out`);
  }
  if (builtIn) return { decision, reason: builtIn };
  return { decision, reason: `\`${show(words)}\` matches "${text}" in commands.${decision}.`, rule: text };
}

function unjudged(commands: Commands, problem: string): Finding {
  return { decision: commands.default === "deny" ? "deny" : "ask", reason: `The line cannot be judged: ${problem}.` };
}

/** The lists that have to change for the whole line to run, as they would then read. */
function policyFix(commands: Commands, findings: Finding[], wanted: Set<string>): string {
  const inTheWay = new Set(findings.map(({ rule }) => rule));
  const lists = {
    allow: [...commands.allow, ...wanted],
    ask: commands.ask.filter((rule) => !inTheWay.has(rule)),
    deny: commands.deny.filter((rule) => !inTheWay.has(rule)),
  };
  const changed = (["allow", "ask", "deny"] as const).filter((name) => lists[name].length !== commands[name].length);
  return `commands: { ${changed.map((name) => `${name}: ${flowList(lists[name])}`).join(", ")} }`;
}

/** The program, with its subcommand where it seems to have one. */
function ruleFor([name = "", next = ""]: string[]): string {
  const program = name.replace(/[^\w./~:[@+-]/g, "*");
  const hasSubcommand = /^[a-z][a-z-]*$/.test(next) && !/^(echo|printf|cd|ls|cat|grep|rg|mkdir|which)$/.test(name);
  return hasSubcommand ? `${program} ${next}` : program;
}

/** Of the entries in `tools` that match, the strictest wins. A tool that none matches is allowed. */
export function judgeTool(policy: Policy, name: string): Verdict {
  const matching = Object.entries(policy.tools).filter(([pattern]) => matchesGlob(pattern, name, "text"));
  const strict = matching.filter(([, decision]) => decision !== "allow");
  if (strict.length === 0) return { decision: "allow" };
  const isDenied = strict.some(([, decision]) => decision === "deny");
  return {
    decision: isDenied ? "deny" : "ask",
    kind: "tool",
    subject: name,
    reason: `The policy ${isDenied ? "denies" : "asks for approval of"} the tool ${name}.`,
    mend: `tools: { ${strict.map(([pattern]) => `${JSON.stringify(pattern)}: allow`).join(", ")} }`,
  };
}
