import { createHash } from "node:crypto";
import * as z from "zod/mini";
import type { Issue } from "./objects.ts";

const COMMIT = z.string().check(z.regex(/^[\da-f]{40,64}$/));

const MARKER = z.object({
  /** One execution of the step. A rerun, or another step of the same job, has another. */
  run: z.string(),
  /** `working` until the run ends, and then its conclusion. */
  conclusion: z.string(),
  /** Where the change was pushed. */
  branch: z.optional(z.string()),
  commit: z.optional(z.string()),
  /** What the run did and what it left, for a follow-up. Mostly the model's words. */
  notes: z.optional(z.string()),
  plan: z.optional(z.array(z.object({ text: z.string(), done: z.boolean() }))),
  /** What the model said of the branch, which a follow-up's proof still needs. */
  kind: z.optional(z.enum(["fix", "feature", "refactor", "docs", "test", "chore"])),
  changedTests: z.optional(z.array(z.object({ name: z.string(), why: z.string() }))),
  /** Whole command lines and tool names that needed a person's approval. */
  asked: z.optional(z.array(z.string())),
  /** Identifies the change that a job offered, whichever commit it was made on. */
  change: z.optional(z.string()),
  /** The commit whose failed build this run tried to fix. */
  tried: z.optional(z.string()),
  /** When its request was made, in epoch milliseconds, and the other requests that it took along. */
  taken: z.optional(z.object({ at: z.number(), also: z.array(z.string()) })),
  /** The digest of the issue that the run worked on, as a writer approved it. */
  approved: z.optional(z.string()),
  /** The digests of the failing tests that this comment lists, and of earlier ones that pass now. */
  tests: z.optional(z.array(z.string())),
  fixed: z.optional(z.array(z.string())),
  /** What a review read, and what it found. `test` is a digest. */
  review: z.optional(
    z.object({
      commit: COMMIT,
      base: COMMIT,
      findings: z.array(
        z.object({
          path: z.string(),
          line: z.number(),
          title: z.string(),
          source: z.string(),
          testId: z.optional(z.string()),
          test: z.optional(z.string()),
        }),
      ),
    }),
  ),
});

/** What one run tells later ones, hidden at the top of its comment and its pull request. */
export type Marker = z.infer<typeof MARKER>;

const AT_START = /^<!-- errand:v1 ([A-Za-z\d+/=]+) -->/;

/** Once encoded, this leaves 60,000 of a body's 65,536 characters for the text. */
const MAX_BYTES = 4000;

/** Encoded, so that nothing in it can end the HTML comment, ping a person or close an issue. Redact it first. */
export function withMarker(text: string, marker: Marker): string {
  const encoded = Buffer.from(JSON.stringify(fit(marker))).toString("base64");
  return `<!-- errand:v1 ${encoded} -->\n${text}`;
}

/**
 * Only the very start of a body counts, and errand always writes that itself, so no text of a model's is ever read
 * as a marker. Anyone can type one into a comment of their own: callers must check who wrote the body.
 */
export function readMarker(body: string | null | undefined): Marker | undefined {
  const encoded = AT_START.exec(body ?? "")?.[1];
  if (encoded === undefined) return undefined;
  try {
    return MARKER.parse(JSON.parse(Buffer.from(encoded, "base64").toString()));
  } catch {
    return undefined;
  }
}

/** A marker holds this hash of a test, so that a listing which was edited, cut or made up is rejected. */
export function digestOf({ command, files }: { command: string; files: { path: string; text: string }[] }): string {
  return digest([command, ...files.flatMap(({ path, text }) => [path, text])]);
}

export function digestOfIssue({ number, title, body }: Issue): string {
  return digest([String(number), title, body ?? ""]);
}

function digest(parts: string[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("base64url").slice(0, 22);
}

export function withoutMarker(body: string): string {
  return body.replace(AT_START, "").trimStart();
}

/** Whether the body claims to be errand's, in this version of the format or any other. */
export function hasMarker(body: string | null | undefined): boolean {
  return body?.startsWith("<!-- errand:") ?? false;
}

/** Sheds the least useful part first. A command is never shortened, because that would allow another command. */
function fit(marker: Marker): Marker {
  const notes = marker.notes?.slice(0, MAX_BYTES);
  const plan = marker.plan?.slice(0, 50).map(({ text, done }) => ({ text: text.slice(0, 200), done }));
  const asked = marker.asked?.filter((command) => bytesOf(command) <= MAX_BYTES / 2).slice(0, 50);
  const changedTests = marker.changedTests?.slice(0, 20).map(({ name, why }) => ({ name, why: why.slice(0, 300) }));
  while (changedTests?.length && bytesOf(changedTests) > MAX_BYTES / 4) changedTests.pop();
  const fitted = { ...marker, notes, plan, asked, changedTests };
  const shortenNotes = (floor: number): void => {
    while (bytesOf(fitted) > MAX_BYTES && fitted.notes && fitted.notes.length > floor)
      fitted.notes = fitted.notes.slice(0, Math.floor(fitted.notes.length * 0.9));
  };
  shortenNotes(1000);
  while (bytesOf(fitted) > MAX_BYTES && plan?.length)
    plan.splice(
      Math.max(
        plan.findIndex((item) => item.done),
        0,
      ),
      1,
    );
  shortenNotes(0);
  while (bytesOf(fitted) > MAX_BYTES && asked?.length) asked.pop();
  return fitted;
}

function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}
