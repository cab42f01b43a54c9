import fc from "fast-check";
import { check, delivery, outcome, proof, spend } from "./samples.ts";

const PIECES = [
  ["\n", "\n", "\n\n", "\r", "\r\n", " ", " ", "    ", "\t", "\0", "\x1b[31m", "\u2028", "\ud83d", "\u00a0", "a", "é"],
  ["`", "`", "``", "```", "\n```\n", "~~~", "~~", "\\", "|", "\\|", "*", "**", "_", "$", "!", "[", "]", "(", ")", ":"],
  ["\n> ", "\n- ", "\n  - ", "\n1. ", "\n7) ", "\n# ", "\n---\n", "\n===\n", "\n:-:\n", "\n|a|b|\n|-|-|\n|", "[!NOTE]"],
  ["<", ">", "<b>", "<img src=x>", "</details>", "</code>", "<!--", "-->", "<!-- errand -->", "&lt;", "&#10;", "&#96;"],
  ["![i](https://example.com/i.png)", "[x](javascript:y)", "[^1]", "\n[r]: /x\n", "\n```mermaid\n", "[](", "]()"],
  ["https://example.com/", "www.example.com", "me@example.com", "@", "&#64;", "@bob", "@acme/team", "bob"],
  ["fixes", "Closes: ", "RESOLVED ", "fix ", "#", "#7", "&#35;7", "GH-7", "a/b_#7", "https://github.com/a/b/issues/7"],
  ["[skip ci]", "[ci skip]", "[No CI]", "[skip actions]", "skip", " ci]", "\nskip-checks: true", "\nCo-authored-by: x"],
].flat();

/** Text made of the pieces that mean something to Markdown, HTML or a forge. */
export const awkward = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 30, size: "max" })
  .map((pieces) => pieces.join(""));

/** An outcome and a delivery with `next()` in every place that a model or a repository can write to. */
export function filledWith(next, count = 1) {
  const many = (make) => Array.from({ length: count }, make);
  const finding = (rule, of) => ({ rule, of, name: next(), output: next(), old: next(), new: next(), why: next() });
  return [
    outcome({
      conclusion: "partial",
      title: next(),
      summary: `WORDS ${next()}`,
      reason: `x${next()}`,
      checks: [],
      change: {
        ...outcome().change,
        files: many(() => ({ path: next(), from: next(), status: "renamed", added: 1, removed: 1 })),
        leftOut: many(next),
      },
      proof: proof({
        checks: many(() => check(next(), "failed", { output: `x${next()}` })),
        findings: ["obstacle", "fail_to_pass", "changed_expectation"].flatMap((rule) =>
          many((_, index) => finding(rule, index % 2 ? undefined : rule === "fail_to_pass" ? "command" : undefined)),
        ),
        leftToCi: many(() => ({ name: next(), reason: `x${next()}` })),
      }),
      refusals: many((_, index) => ({
        decision: "ask",
        kind: "command",
        subject: index + next(),
        reason: next(),
        mend: next(),
      })),
      plan: many(() => ({ text: next(), done: false })),
      notices: many((_, index) => `${index}${next()}`),
      spend: { ...spend(), models: many(() => ({ ...spend().models[0], id: next() })) },
    }),
    delivery({ problems: many(next) }),
  ];
}

export const awkwardRun = fc.infiniteStream(awkward).map((texts) => filledWith(() => texts.next().value));
