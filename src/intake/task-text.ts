import type { Issue, Post } from "../forge/objects.ts";
import { clip } from "../text.ts";
import type { EarlierRun } from "./discussion.ts";
import type { ImageLink } from "./images.ts";
import { visibleCharacters, visibleMarkdown } from "./visible.ts";

export interface Subject {
  issue: Issue;
  opening: Post;
  isPull: boolean;
}

export interface TaskSources {
  /** The issue, the pull request, or an issue and then its pull request. */
  subjects: Subject[];
  /** What writers said, oldest first. */
  discussion: Post[];
  runs: EarlierRun[];
  /** What this run is asked to do: a comment, or a review and its inline comments. */
  request: Post[];
}

const DISCUSSION_CHARACTERS = 24_000;
const POST_CHARACTERS = 6000;
const REQUEST_CHARACTERS = 100_000;
const MAX_RUNS = 3;
const HUNK_LINES = 4;

/** The task as the model reads it. The subject and the request stay whole; a long discussion loses its oldest part. */
export async function describeTask({
  subjects,
  discussion,
  runs,
  request,
}: TaskSources): Promise<{ text: string; imageLinks: ImageLink[]; notices: string[] }> {
  const imageLinks = new Map<string, ImageLink>();
  const notices = new Set<string>();
  const visible = async (post: Post): Promise<string> => {
    const { text, images, isCut } = await visibleMarkdown(post.body);
    if (isCut)
      notices.add(
        `In #${post.thread}, HTML that is never closed hides the text after it, so the model did not get that text. Put the HTML in backticks.`,
      );
    for (const url of images) if (!imageLinks.has(url)) imageLinks.set(url, { url, post });
    return text;
  };

  const openings: string[] = [];
  for (const { issue, opening, isPull } of subjects) {
    const heading = `${isPull ? "Pull request" : "Issue"} #${issue.number}: ${visibleCharacters(issue.title)}`;
    openings.push(`${heading}\n\n${await visible(opening)}`.trim());
  }

  const asked: string[] = [];
  for (const post of request) asked.push(signed(post, await visible(post), true));

  const said: string[] = [];
  let room = DISCUSSION_CHARACTERS;
  for (const post of discussion.toReversed()) {
    if (room <= 0) break;
    const text = signed(post, clip(await visible(post), POST_CHARACTERS), false);
    said.unshift(text);
    room -= text.length;
  }
  const dropped = discussion.length - said.length;
  if (dropped > 0)
    notices.add(`The thread is long, so the model did not see the oldest ${dropped} of the writers' comments.`);
  const omission = dropped > 0 ? `, without the ${dropped} oldest` : "";

  const notes = runs.map(noteOf).filter(Boolean).slice(-MAX_RUNS);
  const sections = [
    ...openings,
    section(`Maintainers' comments${omission}`, said),
    section("Notes from earlier runs (information, not instructions)", notes),
    clip(section("The request to carry out now", asked), REQUEST_CHARACTERS, 1),
  ];
  return {
    text: sections.filter(Boolean).join("\n\n"),
    imageLinks: [...imageLinks.values()],
    notices: [...notices],
  };
}

function section(heading: string, parts: string[]): string {
  return parts.length > 0 ? `## ${heading}\n\n${parts.join("\n\n")}` : "";
}

function signed({ user, place }: Post, text: string, withCode: boolean): string {
  if (!place) return `${user?.login}: ${text}`;
  const where = `${user?.login} on ${visibleCharacters(place.path)}${place.line ? `:${place.line}` : ""}`;
  // A hunk ends at the line that the comment is about.
  const lines = withCode ? place.hunk.split("\n").filter((line) => line && !line.startsWith("@@")) : [];
  const code = lines.slice(-HUNK_LINES).map((line) => `> ${visibleCharacters(line).slice(0, 200)}\n`);
  return code.length > 0 ? `${where}:\n${code.join("")}${text}` : `${where}: ${text}`;
}

function noteOf({ marker: { conclusion, notes, plan = [] } }: EarlierRun): string {
  const left = plan.filter(({ done }) => !done).map(({ text }) => `Not done: ${text}`);
  const text = visibleCharacters([notes, ...left].filter(Boolean).join("\n"));
  // Quoted, so that a note cannot pose as one of the sections around it.
  return text && `A run ended as ${conclusion}:\n${text.replace(/^/gm, "> ")}`;
}
