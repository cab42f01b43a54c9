import { styleText } from "node:util";

export type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

/** Colours only where the stream shows them. Node applies NO_COLOR and FORCE_COLOR. */
export function painter(stream: NodeJS.WriteStream): Paint {
  const isColoured = styleText("red", "x", { stream }) !== "x";
  return (style, text) => (isColoured && text ? styleText(style, text, { validateStream: false }) : text);
}

/** Spells out what a terminal would act on or hide, for text that somebody has to judge: a command, or a diff. */
export function visible(text: string): string {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu, (found) => {
    const code = (found.codePointAt(0) ?? 0).toString(16);
    return code.length <= 2 ? `\\x${code.padStart(2, "0")}` : `\\u{${code}}`;
  });
}

/** Inside a workflow, the runner takes orders from what a step prints. */
export function inert(text: string): string {
  return process.env.GITHUB_ACTIONS ? text.replace(/(?<=^[^\S\n]*:)(?=:)|(?<=##)(?=\[)/gm, "\u200b") : text;
}

export function printError(message: string): void {
  process.stderr.write(`${painter(process.stderr)(["bold", "red"], "error:")} ${inert(visible(message))}\n`);
}
