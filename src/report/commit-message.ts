import type { Result } from "../run/types.ts";
import { defuseVisibly, withoutReferenceTo } from "./defuse.ts";
import { blocks } from "./markdown/syntax.ts";
import { head, oneLine } from "./text.ts";
import { titleOf } from "./title.ts";
import type { CommitStyle } from "./types.ts";
import { CHECK_STATUSES } from "./wording.ts";

const LINE_LIMIT = 72;
const SUMMARY_LIMIT = 4000;
/** Sentences that speak to a reader of the pull request, and would be noise in the history. */
const CHAT =
  /(?<=^|[.!?] )(?:(?:done|sure|great|okay|ok|perfect|all set|all done)[.!]|(?:let me know|feel free|hope (?:this|that) helps|please (?:review|let me)|happy to|would you like|thanks|thank you|here(?:'s| is) (?:a summary|what))\b.*?(?:[.!?:](?= |$)|$))(?: |$)/gi;
const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)]) +/;

interface CommitOptions {
  /** The issue that was asked about. */
  closes?: number;
  /** The pull request template, whose own lines say nothing about this change. */
  template?: string;
}

/** The model's title and summary, then errand's findings as trailers. `signer` is the commit's author. */
export function renderCommitMessage(
  result: Result,
  style?: CommitStyle,
  signer?: string,
  { closes, template }: CommitOptions = {},
): string {
  const width = style?.lineLimit ?? LINE_LIMIT;
  const subject = titleOf(result, style?.subjectLimit ?? LINE_LIMIT, style);
  // What did not fit in the subject is not lost.
  const wholeTitle = subject.endsWith("…") && oneLine(result.title, 500);
  const form = new Set(template?.split("\n").map((line) => line.trim()));
  const summary = withoutReferenceTo(closes, head(result.summary, SUMMARY_LIMIT), template)
    .split("\n")
    .map((line) => (form.has(line.trim()) && !/```|~~~|-->/.test(line) ? "" : line))
    .join("\n");
  const body = paragraphsOf(defuseVisibly(blocks(wholeTitle, summary), style?.owner), width)
    .join("\n\n")
    // `git am` takes the first group for the start of the patch, and a search of the log the last for errand's own.
    .replace(/^(?=---|diff -|Index: |From |Errand-)/gim, " ");
  // The conclusion speaks for those that passed, and a list of them would outweigh the message.
  const checks = (result.proof?.checks ?? []).filter(({ status }) => status !== "passed").slice(0, 20);
  const trailers = [
    `Errand-Conclusion: ${result.conclusion}`,
    ...checks.map(({ name, status }) => `Errand-Check: ${oneLine(name, 60)} (${CHECK_STATUSES[status].name})`),
    ...result.spend.models.slice(0, 10).map(({ id }) => `Errand-Model: ${oneLine(id, 80)}`),
  ];
  const cut = result.summary.length > SUMMARY_LIMIT && "[cut short]";
  const message = blocks(subject, body, cut, trailers.join("\n"));
  return `${defuseVisibly(message, style?.owner)}\n${style?.signOff && signer ? `Signed-off-by: ${signer}\n` : ""}`;
}

/** The summary as wrapped plain text. Headings, checklists, tables and code belong to the pull request alone. */
function paragraphsOf(markdown: string, width: number): string[] {
  const prose = markdown
    // A colon that introduced code would be left pointing at nothing.
    .replace(/:(?=\s{1,20}(?:```|~~~))/g, ".")
    .replace(/^ *(`{3,}|~{3,})[^]*?(?:^ *\1.*|(?![^]))|<! --[^]*?-->/gm, "")
    .replace(/^ *(?:#{1,6} .*|\*\*[^*\n]+\*\*:? *|[-*+] \[[ x]\] .*|\|.*|[-=*_]{3,} *)$/gim, "")
    .replace(/\*\*([^*\n]+)\*\*/g, "$1")
    .replace(/!?\[([^[\]\n]*)\]\((\S{1,500}?)\)/g, "$1 ($2)");
  return prose
    .split(/\n\s*\n/)
    .map((paragraph) =>
      paragraph
        .split(/\n(?=\s*(?:[-*+]|\d+[.)]) )/)
        .flatMap((item) => wrapItem(item, width))
        .join("\n"),
    )
    .filter(Boolean);
}

/** Never breaks a word, so that an address stays whole. */
function wrapItem(item: string, width: number): string[] {
  const marker = LIST_ITEM.exec(item)?.[0] ?? "";
  const text = item.slice(marker.length).replace(/\s+/g, " ").trim().replace(CHAT, "");
  const lines: string[] = [];
  for (const word of text.split(" ").filter(Boolean)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push((last === undefined ? marker : " ".repeat(marker.length)) + word);
  }
  return lines;
}
