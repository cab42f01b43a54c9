import type { ModelTest } from "../run/types.ts";
import { blocks } from "./markdown/layout.ts";
import { fence } from "./markdown/literal.ts";

/** A model's test, whole. A later run reads it back from this text, so it must stand unindented and never be cut. */
export function testListing({ command, files }: ModelTest): string {
  return blocks(
    ...files.flatMap(({ path, text }) => [`File \`${path}\`:`, fence(text, /\.(\w+)$/.exec(path)?.[1])]),
    "Command:",
    fence(command, "sh"),
  );
}
