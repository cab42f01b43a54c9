import { styleText } from "node:util";
import { visible } from "../../../report/text.ts";

export type Style = Parameters<typeof styleText>[0];
export type Paint = (style: Style, text: string) => string;

/** Colours only where the stream shows them. Node applies NO_COLOR and FORCE_COLOR. */
export function painter(stream: NodeJS.WriteStream): Paint {
  const isColoured = styleText("red", "x", { stream }) !== "x";
  return (style, text) => (isColoured && text ? styleText(style, text, { validateStream: false }) : text);
}

/** Inside a workflow, the runner takes orders from what a step prints. */
export function inert(text: string): string {
  return process.env.GITHUB_ACTIONS ? text.replace(/(?<=^[^\S\n]*:)(?=:)|(?<=##)(?=\[)/gm, "\u200b") : text;
}

/** JSON that reads back the same, and that neither a runner nor a terminal acts on. */
export function inertJson(value: unknown, indent?: number): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/#(?=#\[)|[\x7f-\x9f]/g, escape);
}

export function printError(message: string): void {
  process.stderr.write(`${painter(process.stderr)(["bold", "red"], "error:")} ${inert(visible(message))}\n`);
}
