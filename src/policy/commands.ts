import { BUILT_IN_DENIALS } from "./built-in.ts";
import { type Rule, allows, catches, compileRule } from "./rules.ts";
import { type Invocation, readLine } from "./shell/invocations.ts";
import { show } from "./shell/words.ts";
import type { Objection, Policy, Verdict } from "./types.ts";

type Finding = Pick<Objection, "decision" | "reason" | "mend">;
type Restriction = Rule & { decision: Objection["decision"]; builtIn?: string };

const BUILT_IN: Restriction[] = Object.entries(BUILT_IN_DENIALS).flatMap(([builtIn, rules]) =>
  rules.map((text) => ({ ...compileRule(text), decision: "deny", builtIn })),
);

/** Judges every command in a line of bash. The strictest finding stands for the whole line. */
export function judgeCommand(policy: Policy, line: string): Verdict {
  const { commands } = policy;
  const listed = (["deny", "ask"] as const).flatMap((decision) =>
    commands[decision].map((text) => ({ ...compileRule(text), decision })),
  );
  const restrictions = [...BUILT_IN, ...listed];
  const allowed = commands.allow.map(compileRule);
  const { invocations, doubt } = readLine(line);

  const findings = invocations.flatMap((invocation) => restrict(commands, invocation, restrictions));
  if (doubt) findings.push(unjudged(commands, doubt));
  if (commands.default !== "allow") {
    const unlisted = invocations.filter(
      ({ words, needsAllowing }) =>
        needsAllowing &&
        !allowed.some((rule) => allows(rule, words)) &&
        !restrictions.some((rule) => catches(rule, words) === "yes"),
    );
    if (unlisted.length > 0) findings.push(byDefault(commands.default, unlisted));
  }
  const finding = findings.find(({ decision }) => decision === "deny") ?? findings[0];
  return finding ? { ...finding, kind: "command", subject: line } : { decision: "allow" };
}

function restrict(commands: Policy["commands"], { words }: Invocation, restrictions: Restriction[]): Finding[] {
  return restrictions.flatMap((rule): Finding[] => {
    const match = catches(rule, words);
    if (match === "no") return [];
    const { decision, text, builtIn } = rule;
    if (match === "perhaps") {
      return [unjudged(commands, `\`${show(words)}\` could turn out to be \`${text}\`. Write its arguments out`)];
    }
    if (builtIn) return [{ decision, reason: builtIn }];
    const others = commands[decision].filter((other) => other !== text);
    const allow = commands.default === "allow" ? "" : `allow: ${flowList([...commands.allow, text])}, `;
    return [
      {
        decision,
        reason: `\`${show(words)}\` matches "${text}" in commands.${decision}.`,
        mend: `commands: { ${allow}${decision}: ${flowList(others)} }`,
      },
    ];
  });
}

function unjudged(commands: Policy["commands"], doubt: string): Finding {
  return { decision: commands.default === "deny" ? "deny" : "ask", reason: `The line cannot be judged: ${doubt}.` };
}

function byDefault(decision: Objection["decision"], unlisted: Invocation[]): Finding {
  const rules = [...new Set(unlisted.map(({ words }) => ruleFor(words)))].slice(0, 20);
  return {
    decision,
    reason: `No rule allows ${rules.map((rule) => `\`${show([rule])}\``).join(" or ")}, and commands.default is ${decision}.`,
    mend: `commands: { allow: ${flowList(rules)} }`,
  };
}

/** The program, with its subcommand where it seems to have one. */
function ruleFor([name = "", next = ""]: string[]): string {
  const program = name.replace(/[^\w./~:[@+-]/g, "*");
  return /^[a-z][a-z-]*$/.test(next) && !/^(echo|printf|cd|ls|cat|grep|rg|mkdir|which)$/.test(name)
    ? `${program} ${next}`
    : program;
}

function flowList(items: string[]): string {
  return `[${items.map((item) => JSON.stringify(item)).join(", ")}]`;
}
