import type { CheckResult, Finding, Proof } from "../../proof/types.ts";
import type { ModelTest, Result } from "../../run/types.ts";
import { firstFew } from "../../text.ts";
import { type FindingGroup, groupFindings } from "../findings.ts";
import { sentence } from "../markdown/prose.ts";
import { blocks, bullets, code, fence, folded, htmlCode, plain, type Room, table } from "../markdown/syntax.ts";
import { formatCounted, formatDuration, head, headAndTail, oneLine, visible } from "../text.ts";
import { CHECK_STATUSES, TONE_ICONS } from "../wording.ts";

/** Only the first findings of a group are shown with their failure. */
const WITH_OUTPUT = 3;
const OUTPUT_LINES = 8;
const OLD_FAILURES = { icon: TONE_ICONS.plain, name: "has only old failures" };

/** What the proof shows, then the table of checks, the output of those that failed, and what was left to CI. */
export function evidence({ change, checks, proof }: Result, room: Room): string {
  if (!proof && !change?.files.length) return "";
  const results = proof?.checks ?? checks.map((name): CheckResult => ({ name, status: "not_run", ms: 0, output: "" }));
  const rows = firstFew(results, 20 * room, (result) => checkRow(result, proof?.verdict === "verified")).map((row) =>
    [row].flat(),
  );
  return blocks(
    ...firstFew(proof ? groupFindings(proof) : [], 24 * room, (group) => describeGroup(group, room)),
    rows.length > 0 && table(["Check", "Result", "Time"], rows, [2]),
    ...results
      .filter(({ status, output }) => status !== "passed" && output.trim())
      .slice(0, Math.ceil(3 * room))
      .map(({ name, output }) => folded(`Output of ${htmlCode(name)}`, fence(headAndTail(output, 6000 * room)))),
    proof && leftToCi(proof, room),
  );
}

function checkRow({ name, status, ms, tests }: CheckResult, isVerified: boolean): string[] {
  const label = isVerified && status === "failed" ? OLD_FAILURES : CHECK_STATUSES[status];
  const count = tests ? ` (${formatCounted(tests, "test")})` : "";
  return [code(name, 120), `${label.icon} ${label.name}${count}`, status === "not_run" ? "" : formatDuration(ms)];
}

function describeGroup({ tone, text, findings }: FindingGroup, room: Room): string {
  if (findings.length === 0) return `${TONE_ICONS[tone]} ${sentence(/[.!?]$|\n/.test(text) ? text : `${text}.`)}`;
  const lead = `${TONE_ICONS[tone]} ${tone === "warn" || tone === "bad" ? `**${text}:**` : `${text}:`}`;
  const limit = (tone === "good" || findings[0]?.rule === "old_failure" ? 10 : 30) * room;
  const items = firstFew(findings, limit, (finding) =>
    describeFinding(finding, findings.indexOf(finding) < WITH_OUTPUT * room, room),
  );
  const isShort = findings.every(({ why }) => !why) && items.every((item) => !item.includes("\n"));
  return isShort ? `${lead} ${items.join(", ")}` : blocks(lead, bullets(items));
}

function describeFinding(finding: Finding, withOutput: boolean, room: Room): string {
  const { rule, name, of, output = "", why } = finding;
  const marked = (sign: string, text = ""): string =>
    text.trim() ? excerpt(text, room).replace(/^/gm, `${sign} `) : "";
  const forms = [marked("-", finding.old), marked("+", finding.new)].filter(Boolean).join("\n");
  // The output of a check that fails on the change stands below the table.
  const isElsewhere =
    rule === "old_failure" || (of === "check" && (rule === "new_failure" || rule === "still_failing"));
  const failure = of ? headAndTail(output.trim(), 800 * room) : excerpt(output, room);
  return blocks(
    // A reviewer must see all of what the model had errand run.
    of === "command" ? blocks("The model's command", fence(head(visible(name), 20_000 * room), "sh")) : code(name, 300),
    why && `The model's reason: ${plain(why, Math.ceil(500 * room))}`,
    forms && fence(forms, "diff"),
    withOutput && !isElsewhere && failure && fence(failure),
  );
}

/** The start of a failure, without its stack. */
function excerpt(text: string, room: Room): string {
  const lines = head(text, 600 * room).split("\n");
  return lines
    .filter((line) => line.trim() && !/^\s+at /.test(line))
    .slice(0, OUTPUT_LINES)
    .join("\n");
}

function leftToCi({ leftToCi: left }: Proof, room: Room): string {
  const items = firstFew(
    left,
    30 * room,
    ({ name, reason }) => `${code(name, 120)}: ${sentence(oneLine(reason, 300))}`,
  );
  return left.length > 0 ? folded(`${formatCounted(left.length, "check")} left to CI`, bullets(items)) : "";
}

/** A model's test, whole. A later run reads it back from this text, so it must stand unindented and never be cut. */
export function testListing({ command, files }: ModelTest): string {
  return blocks(
    ...files.flatMap(({ path, text }) => [`File \`${path}\`:`, fence(text, /\.(\w+)$/.exec(path)?.[1])]),
    "Command:",
    fence(command, "sh"),
  );
}
