import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { endGroup, error, startGroup, warning } from "@actions/core";
import type { Log } from "../../publish/state.ts";
import type { Redactor } from "../../secrets/types.ts";

export function createLog(redactor: Redactor): Log {
  let grouped = false;
  // Redacted last, because taking out a colour code can join the halves of a secret.
  const clean = (text: string): string =>
    redactor.redact(stripVTControlCharacters(text.replace(/\r\n?/g, "\n")).replace(/[^\P{Cc}\n\t]/gu, ""));
  const group = (title?: string): void => {
    if (grouped) endGroup();
    grouped = title !== undefined;
    if (title !== undefined) startGroup(clean(title).replace(/\s+/g, " ").slice(0, 200));
  };
  return {
    line: (text) => write(clean(text).trimEnd()),
    verbatim: (text) => write(redactor.redact(text)),
    group,
    warning: (text) => warning(clean(text)),
    error: (text) => {
      group();
      error(clean(text));
    },
  };
}

/**
 * The runner obeys `::name::` at the start of a line and `##[name]` anywhere in one, and its comparison passes over
 * invisible characters. Text with either shape is written between a pause and a resume that it cannot guess.
 */
function write(text: string): void {
  if (!/^::|##\[/m.test(text.replace(/[^!-~\r\n]/g, ""))) {
    process.stdout.write(`${text}\n`);
    return;
  }
  const token = randomUUID();
  process.stdout.write(`::stop-commands::${token}\n${text}\n::${token}::\n`);
}
