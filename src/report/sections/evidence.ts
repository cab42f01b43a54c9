import type { CheckResult, ProofRow } from "../../proof/types.ts";
import type { Result } from "../../run/types.ts";
import { type Finding, findingsOf } from "../findings.ts";
import { formatDuration } from "../format.ts";
import { blocks, firstFew, folded, type Room, table } from "../markdown/layout.ts";
import { code, fence, htmlCode } from "../markdown/literal.ts";
import { sentence } from "../markdown/prose.ts";
import { headAndTail } from "../text.ts";
import { CHECK_STATUSES, PROOF_ROWS, TONE_ICONS } from "../wording.ts";

/** The table of checks, what the proof runs show, and the output of what failed. */
export function evidence({ change, checks, proof }: Result, room: Room): string {
  if (!proof && !change?.files.length) return "";
  const results = proof?.change?.checks ?? [];
  const notRun = checks.filter((command) => !results.some((result) => result.command === command));
  const rows = [...results, ...notRun.map((command) => ({ command, status: "not_run" as const, ms: 0 }))];
  const shown = firstFew(rows, 20 * room, checkRow).map((row) => [row].flat());
  return blocks(
    rows.length > 0 && table(["Check", "Result", "Time"], shown, [2]),
    ...firstFew(proof ? findingsOf(proof) : [], 16 * room, (finding) => describeFinding(finding, room)),
    ...outputs("change", results, room),
    ...outputs("oldTests", proof?.oldTests?.checks ?? [], room),
  );
}

function checkRow({ command, status, ms }: Pick<CheckResult, "command" | "status" | "ms">): string[] {
  const { icon, name } = CHECK_STATUSES[status];
  return [code(command, 120), `${icon} ${name}`, status === "not_run" ? "" : formatDuration(ms)];
}

function describeFinding({ tone, text, names }: Finding, room: Room): string {
  if (names.length === 0) return `${TONE_ICONS[tone]} ${sentence(/[.!?]$|\n/.test(text) ? text : `${text}.`)}`;
  const lead = tone === "warn" || tone === "bad" ? `**${text}:**` : `${text}:`;
  const limit = tone === "warn" ? 50 : tone === "bad" ? 10 : 3;
  return `${TONE_ICONS[tone]} ${lead} ${firstFew(names, limit * room, code).join(", ")}`;
}

function outputs(row: ProofRow, results: CheckResult[], room: Room): string[] {
  const where = row === "change" ? "" : ` ${PROOF_ROWS[row]}`;
  return results
    .filter(({ status, output }) => status !== "passed" && output.trim())
    .slice(0, Math.ceil(3 * room))
    .map(({ command, output }) =>
      folded(`Output of ${htmlCode(command)}${where}`, fence(headAndTail(output, 6000 * room))),
    );
}
