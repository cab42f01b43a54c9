import { createHash } from "node:crypto";
import type { Result } from "../run/types.ts";
import { clip } from "../text.ts";
import { withoutReferenceTo } from "./defuse.ts";
import { prose } from "./markdown/prose.ts";
import { blocks, BODY_LIMIT, fit, folded, type Room } from "./markdown/syntax.ts";
import { briefDetails } from "./sections/details.ts";
import { headline, unfinished, usage } from "./sections/overview.ts";
import { head } from "./text.ts";
import { titleOf } from "./title.ts";
import type { CommitStyle, Delivery } from "./types.ts";

const TITLE_LIMIT = 120;
const TEXT_LIMIT = 12_000;
/** What people wrote is cut only when the report would not fit beside it. The forge's edit history keeps the rest. */
const KEPT_LIMIT = 38_000;
const MAX_BOXES = 40;
const REPORT_LIMIT = 30_000;
/** Where the model's text ends and errand's own report begins. */
const REPORT = "<!-- errand:report -->";
/** Ends a description, with a short hash of each paragraph that errand wrote. Any other paragraph is a person's. */
const OWN_PARAGRAPHS = /\s*<!-- errand:paragraphs:v1 ([\w-]*) -->/;
const HASH_LENGTH = 6;
const HASHES_LIMIT = 1000 * HASH_LENGTH;
const REFERENCE = /^(Closes|Refers to) #(\d+)$/;
const BOX = /^( *)[-*] \[[ x]\] +/i;
const FENCE = /```|~~~/;
/** A description from before paragraphs were recorded: from the headline to the link to the run's log. */
const UNRECORDED_REPORT = /^### \S+ [^]*\[Run log\]\(\S+\)(\s*<\/details>)*/m;
/** A box that only says what kind of change this is. Any other box is for a person to tick. */
const KIND_OF_CHANGE =
  /^\W*(bug ?fix|(new )?feature|enhancement|breaking change|documentation|docs|refactor(ing)?|chore|performance)\b(?!.*\b(I|my|we|updated|added|checked)\b)/i;

export interface DescriptionOptions {
  /** The issue that was asked about, which merging closes only if the proof has earned that. */
  closes?: number;
  /** The repository's pull request template, which the model was asked to fill in. */
  template?: string;
  /** The description so far, without its marker. What people wrote in it stays. */
  earlier?: string;
  style?: CommitStyle;
}

/** The model's account of the whole branch, then what people added, then errand's report. */
export function renderPullRequest(
  result: Result,
  delivery: Delivery,
  { closes, template = "", earlier, style }: DescriptionOptions = {},
): { title: string; body: string } {
  const { title = result.title, body } = result.description ?? { body: result.summary };
  const old = readDescription(earlier ?? "");
  const issue = closes ?? old.issue;
  const verb = result.conclusion === "verified" && result.proof?.closesIssue ? "Closes" : "Refers to";
  const reference = issue === undefined ? [] : [`${verb} #${issue}`];

  // Where the model named the issue on a line of its own, as templates ask, errand's line takes that place.
  const place = issue === undefined ? "" : `Refers to #${issue}`;
  const account = paragraphsOf(body ?? result.summary)
    .map((paragraph) => (FENCE.test(paragraph) ? paragraph : withoutReferenceTo(issue, paragraph, template) || place))
    .join("\n\n");
  const written =
    body || earlier === undefined
      ? paragraphsOf(fit((room) => describeChange(account, template, room), 1.25 * TEXT_LIMIT))
      : undefined;
  // A checklist that a person has ticked takes the place of the same one unticked.
  const unticked = (text: string): string => text.replace(/\[x\]/gi, "[ ]");
  const ticked = new Set(old.people.flatMap((paragraph) => unticked(paragraph).split("\n")));
  const isTicked = (line: string): boolean => ticked.has(line);
  const placed = written?.filter((paragraph) => !unticked(paragraph).split("\n").every(isTicked));
  const text = placed ? [...placed.filter((paragraph) => paragraph !== place), ...old.people] : old.text;
  const at = placed ? placed.indexOf(place) : old.referenceAt;

  const report = fit(
    (room) =>
      blocks(
        headline(result, delivery, room, { located: false }),
        unfinished(result, room),
        briefDetails(result, delivery, room, usage(result.spend, result.ms, delivery.runUrl, room)),
      ),
    Math.min(REPORT_LIMIT, BODY_LIMIT - text.join("\n\n").length - HASHES_LIMIT),
  );
  const whole = [...text.toSpliced(at < 0 ? text.length : at, 0, ...reference), REPORT, "---", ...paragraphsOf(report)];
  const own = whole.filter((paragraph) => !old.people.includes(paragraph));
  return {
    title: titleOf({ ...result, title, description: undefined }, TITLE_LIMIT, style),
    body: blocks(
      ...whole,
      `<!-- errand:paragraphs:v1 ${[...new Set(own.map(hashOf))].join("").slice(-HASHES_LIMIT)} -->`,
    ),
  };
}

interface Description {
  /** All but errand's report and its line about the issue. */
  text: string[];
  /** The part of `text` that errand did not write. */
  people: string[];
  issue?: number;
  /** Where in `text` the line about the issue stood, or -1 for the end. */
  referenceAt: number;
}

export function readDescription(description: string): Description {
  const recorded = OWN_PARAGRAPHS.exec(description)?.[1];
  const hashes = new Set(recorded?.match(new RegExp(`.{${HASH_LENGTH}}`, "g")));
  const all = paragraphsOf(
    recorded === undefined
      ? description.replace(UNRECORDED_REPORT, (report) => folded("The report of an earlier run", report))
      : description.replace(OWN_PARAGRAPHS, "\n\n"),
  );
  const isOwn = (paragraph: string): boolean => hashes.has(hashOf(paragraph));
  const reference = all.findLast(
    (paragraph) => REFERENCE.test(paragraph) && (recorded === undefined || isOwn(paragraph)),
  );
  const reportAt = all.includes(REPORT) ? all.indexOf(REPORT) : all.length;
  const kept = all.filter((paragraph, index) => paragraph !== reference && !(index >= reportAt && isOwn(paragraph)));
  const text = paragraphsOf(clip(kept.join("\n\n"), KEPT_LIMIT, 1));
  const issue = REFERENCE.exec(reference ?? "")?.[2];
  const at = all.indexOf(reference ?? "");
  return {
    text,
    people: text.filter((paragraph) => !isOwn(paragraph)),
    issue: issue ? Number(issue) : undefined,
    referenceAt: recorded !== undefined && at < reportAt - 1 ? at : -1,
  };
}

/** The model's text, made inert, with the template's checkboxes that it left out. */
function describeChange(body: string, template: string, room: Room): string {
  const withoutComments = (text: string): string => text.replace(/<!--[^]*?-->/g, "");
  const form = withoutComments(head(template, TEXT_LIMIT));
  const headings = [...form.matchAll(/^#{1,6} +(.+)/gm)].map(([, heading = ""]) => heading.trim());
  const kept = head(body, TEXT_LIMIT * room);
  const text = prose(template ? withoutComments(kept) : kept, headings).replace(
    /^( *- )\\\[([ x])\\\] (.*)/gim,
    (_, bullet: string, tick: string, label: string) => {
      return `${bullet}[${KIND_OF_CHANGE.test(label) ? tick : " "}] ${label}`;
    },
  );
  const cut = body.length > TEXT_LIMIT * room && "*Cut short: the transcript has the rest.*";
  return blocks(withChecklists(text, form, MAX_BOXES * room), cut);
}

/** Makes each of the template's checklists whole, where the model began it or else at the end. Adds at most `limit` boxes. */
function withChecklists(text: string, template: string, limit: number): string {
  const keyOf = (line: string): string => line.replace(/\(<?http\S+|\[[ x]\]|[^\p{L}\d]/giu, "").toLowerCase();
  const lines: (string | undefined)[] = text.split("\n");
  const keys = lines.map((line = "") => (BOX.test(line) ? keyOf(line) : undefined));
  const take = (box: string): number => {
    const key = keyOf(box);
    const exact = keys.indexOf(key);
    const at = exact < 0 ? keys.findIndex((said) => said?.startsWith(key.slice(0, 30))) : exact;
    if (at >= 0) keys[at] = undefined;
    return at;
  };
  let left = limit;
  const omitted: string[] = [];
  const sections = template.replaceAll("\r", "").split(/^(?=#{1,6} )/m);
  for (const section of sections) {
    let heading = /^#.*/.exec(section)?.[0].trim();
    for (const [list] of section.matchAll(/^ *[-*] \[[ x]\] .*(?:\n+ *[-*] \[[ x]\] .*)*/gim)) {
      const boxes = list.split(/\n+/).map((box) => ({ box, at: take(box) }));
      const whole = boxes.flatMap(({ box, at }) => {
        if (at < 0) return left-- > 0 ? box.replace(BOX, "$1- [ ] ") : [];
        return `${BOX.exec(box)?.[1]}${lines[at]?.trimStart()}`;
      });
      const places = boxes.map(({ at }) => at).filter((at) => at >= 0);
      for (const at of places) lines[at] = undefined;
      if (places.length > 0) lines[Math.min(...places)] = whole.join("\n");
      else if (whole.length > 0) omitted.push(blocks(heading && !text.includes(heading) && heading, whole.join("\n")));
      heading = undefined;
    }
  }
  return blocks(lines.filter((line) => line !== undefined).join("\n"), ...omitted);
}

/** Splits at blank lines, but not inside a code block. */
function paragraphsOf(markdown: string): string[] {
  const paragraphs: string[][] = [[]];
  let fence: string | undefined;
  for (const line of markdown.split(/\r?\n/)) {
    const marks = /^[ >]*(?:[-\d.]+ )*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence === undefined) fence = marks;
    else if (marks?.startsWith(fence)) fence = undefined;
    if (line.trim() || fence) paragraphs.at(-1)?.push(line);
    else paragraphs.push([]);
  }
  return paragraphs.map((lines) => lines.join("\n")).filter(Boolean);
}

function hashOf(paragraph: string): string {
  return createHash("sha256").update(paragraph.trim()).digest("base64url").slice(0, HASH_LENGTH).replaceAll("-", "_");
}
