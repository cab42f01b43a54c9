/**
 * A forge acts on some text wherever it stands: escapes do not hide a mention, and code spans mean nothing once a
 * squash merge makes a commit message of a body. A space of no width leaves such text readable and inert.
 */
export const BREAK = "\u200b";

// Gitea also reopens, and writes pull requests as `!12`.
const KEYWORD = /(?<![a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?)/;
const REFERENCE = /(?<=[#!])\d|gh-\d|[a-z\d]\S{0,300}?(?:[#!]|\/issues\/|\/pulls?\/)\d/;
const CLOSING = new RegExp(`(${KEYWORD.source})([^a-z\\d]+)(?=${REFERENCE.source})`, "gi");
const SKIP_CI =
  /(?<=\[\s{0,9}(?:(?:ci|actions)[\s_-]{1,9})?s)(?=kip(?!p))|(?<=\[\s{0,9}n)(?=o[\s_-]{1,9}ci)|(?<=N)(?=O_CI\\?\*)/gi;
const MENTION = /(?<!(?:^|\s)[\w.+-]{0,63}[a-z\d])@(?=[a-z\d_])/gi;
const TRAILER = /(?<=skip-checks|request-checks|on-behalf-of|co-authored-by|signed-off-by)(?=\s{0,9}:)/gi;

/** Disarms whatever would close an issue, skip CI, credit a commit to somebody or pass for a hidden marker. */
export function defuse(text: string): string {
  return text
    .replace(CLOSING, (match: string, keyword: string, gap: string) =>
      // Without a separator the word is part of a name, as in github.com/acme/fix-it/pull/12.
      /[\s:#!]/.test(gap) ? `${keyword[0]}${BREAK}${keyword.slice(1)}${gap}` : match,
    )
    .replace(SKIP_CI, BREAK)
    .replace(TRAILER, BREAK)
    .replaceAll("<!--", `<!${BREAK}--`);
}

/**
 * Without a last sentence of a line that only says "Fixes #7" of this issue, or "Fixes #" of none, and without a line that
 * only names the issue, alone or after one of the template's labels. errand writes that itself.
 */
export function withoutReferenceTo(issue: number | undefined, text: string, template = ""): string {
  const words = `\\*{0,2}(?:${KEYWORD.source}|refs?|refers to|related to)[:*]{0,3} {0,3}#(?:${issue ?? ""})?[.*]{0,3} {0,3}\\r?$`;
  const alone = new RegExp(`^(?:[-*+] )?(?:(.{1,200}?:) +)?(?:#|https?://\\S+/issues/)${issue}\\.? {0,3}\\r?$`, "gm");
  return text
    .replace(new RegExp(`(?:^(?:[-*+] )?|(?<=[.!?]) )${words}`, "gim"), "")
    .replace(alone, (line: string, label = "") => (template.includes(label) ? "" : line));
}

/** Keeps `@name` and `@org/team` from notifying anybody. Plain `me@example.com` and `name@1.0` stay as they are. */
export function unmention(text: string): string {
  return text.replace(MENTION, `@${BREAK}`);
}

/** The same for a commit message or a title, which people search and copy, so that no invisible character is added. */
export function defuseVisibly(text: string, owner?: string): string {
  const defused = text
    .replaceAll(BREAK, "")
    // A scoped package keeps its name, since only a team of the repository's own organisation can be mentioned.
    .replace(MENTION, (sign: string, at: number, whole: string) => {
      const scope = /^@([\w-]+)\/\w/.exec(whole.slice(at, at + 100))?.[1];
      return owner && scope && scope.toLowerCase() !== owner.toLowerCase() ? sign : "";
    })
    .replace(CLOSING, (match: string, keyword: string, gap: string) =>
      /[\s:#!]/.test(gap) ? `${keyword} issue${/\s/.test(gap) ? "" : " "}${gap}` : match,
    )
    .replace(SKIP_CI, "-")
    .replace(TRAILER, " (quoted)")
    .replaceAll("<!--", "<! --");
  return defused === text ? text : defuseVisibly(defused, owner);
}
