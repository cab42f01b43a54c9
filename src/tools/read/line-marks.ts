// A number on every line would add a fifth to what a read costs, so one line in ten is marked.
const EVERY = 10;
const MARK = /^\[line \d+0\](?:\r?\n|$)/gm;

/** `start` is the index of the first line. A few lines need no marks. */
export function withLineMarks(lines: string[], start: number): string {
  if (lines.length <= 2 * EVERY) return lines.join("\n");
  return lines
    .map((text, at) => ((start + at + 1) % EVERY === 0 ? `[line ${start + at + 1}]\n${text}` : text))
    .join("\n");
}

/** Text that the model copied from a read, without the marks, unless the file really has such lines. */
export function withoutLineMarks(copied: string, file: string): string {
  return file === "" || file.search(MARK) >= 0 ? copied : copied.replace(MARK, "");
}
