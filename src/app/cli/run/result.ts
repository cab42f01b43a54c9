import { displayPath } from "../../../paths.ts";
import { listFindings } from "../../../report/findings.ts";
import {
  formatCounted,
  formatDuration,
  headAndTail,
  oneLine,
  printable,
  shellWord,
  visible,
} from "../../../report/text.ts";
import { describeCost, describeLines, describeTokens, explain, labelOf, type Tone } from "../../../report/wording.ts";
import type { Result } from "../../../run/types.ts";
import { firstFew } from "../../../text.ts";
import type { Paint } from "../terminal/output.ts";
import { TONES } from "./activity.ts";
import type { Applied } from "./apply.ts";

export interface LocalRun {
  result: Result;
  diff: string;
  applied: Applied;
}

const MAX_DIFF_LINES = 1000;
const MAX_NAMES = 10;

/** The end of a run, for a person: the answer, the diff, and then errand's own findings, which stay on the screen. */
export function renderResult({ result, diff, applied }: LocalRun, paint: Paint, withAnswer: boolean): string {
  const { title, summary, spend, proof, change, transcriptFile } = result;
  const { name, tone } = labelOf(result);
  const note = (kind: Tone, text: string): string => renderNote(kind, text, paint);
  const failed = proof?.checks.find(({ status, output }) => status !== "passed" && output.trim());

  const findings = [
    `${paint(["bold", TONES[tone].style], `${TONES[tone].mark} ${name}.`)} ${printable(explain(result))}`,
    ...(proof ? listFindings(proof) : []).map(({ tone: kind, text, names }) => note(kind, withNames(text, names))),
    ...warningsOf(result).map((warning) => note("warn", warning)),
    !result.sandboxed && note("warn", "Commands ran without a sandbox."),
    applied.problem && note("bad", applied.problem),
    change && note("plain", describeLocation(result, applied)),
    spend.requests > 0 &&
      paint(
        "dim",
        `${formatCounted(spend.steps, "step")} · ${formatDuration(result.ms)} · ${describeTokens(spend)} · ${describeCost(spend.cost)}`,
      ),
    spend.requests > 0 &&
      transcriptFile &&
      paint("dim", `To read the whole run: errand report ${shellWord(transcriptFile)}`),
  ];
  const blocks = [
    withAnswer && printable([title, summary].filter(Boolean).join("\n\n")),
    result.structured !== undefined && visible(JSON.stringify(result.structured, null, 2)),
    renderDiff(diff, paint),
    failed && `${paint("bold", `From ${oneLine(failed.name, 200)}:`)}\n${headAndTail(failed.output.trim(), 2000)}`,
    findings.filter(Boolean).join("\n"),
  ];
  return blocks.filter(Boolean).join("\n\n");
}

/** The warnings alone, for when the result is printed as JSON or is only an error. */
export function renderWarnings(result: Result, paint: Paint): string[] {
  return warningsOf(result).map((warning) => renderNote("warn", warning, paint));
}

function warningsOf({ change, refusals, notices, sandboxed }: Result): string[] {
  const leftOut = change?.leftOut ?? [];
  const heading = sandboxed ? "Left out, because they are protected" : "Protected, but changed in place";
  const refused = refusals.slice(0, MAX_NAMES).map(({ subject, mend }) => {
    return `Refused: ${oneLine(subject, 100)}${mend ? `\n  To allow it: ${oneLine(mend, 500)}` : ""}`;
  });
  return [...(leftOut.length > 0 ? [withNames(heading, leftOut)] : []), ...refused, ...notices];
}

function renderNote(tone: Tone, text: string, paint: Paint): string {
  return `${paint(TONES[tone].style, TONES[tone].mark)} ${printable(text)}`;
}

function describeLocation({ change }: Result, { isWhole }: Applied): string {
  const { files = [], patchFile = "" } = change ?? {};
  const size = `${formatCounted(files.length, "file")} (${describeLines(files)})`;
  if (isWhole) return `Changed ${size} in the working tree.`;
  return patchFile ? `The change to ${size} is saved in ${patchFile}` : `No patch holds the change to ${size}.`;
}

function withNames(text: string, names: string[]): string {
  const listed = firstFew(names, MAX_NAMES, (name) => oneLine(displayPath(name), 200));
  return names.length > 0 ? `${text}: ${listed.join(", ")}` : text;
}

export function renderDiff(diff: string, paint: Paint): string {
  const lines = diff
    // Not `^`, which also matches after a carriage return inside a file's own line.
    .replace(/(?<=\n)GIT binary patch\n(?:(?!diff --git ).*\n)*/g, "Binary file\n")
    .replace(/\n$/, "")
    .split(/\r?\n/);
  let inHeader = false;
  const shown = lines.slice(0, MAX_DIFF_LINES).map((line) => {
    inHeader = line.startsWith("diff --git ") || (inHeader && !line.startsWith("@@"));
    const colour = ({ "+": "green", "-": "red", "@": "cyan" } as const)[line.charAt(0)];
    const text = visible(line);
    return inHeader ? paint("bold", text) : colour ? paint(colour, text) : text;
  });
  const left = lines.length - shown.length;
  return [...shown, ...(left > 0 ? [paint("dim", `[${formatCounted(left, "more line")}]`)] : [])].join("\n");
}
