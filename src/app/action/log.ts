import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { endGroup, error, startGroup, warning } from "@actions/core";
import type { Log } from "../../publish/state.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import { jobRedactor } from "./secrets.ts";

/** The parts of a diagnostic that problem matchers look for. Each match ends where the text will be broken. */
const DIAGNOSTIC_PARTS = [
  /\S(?=:\d|\(\d+(?:,\d+){0,3}\):)(?!(?<=https?:\/\/[\w.-]{1,253}):\d+\/)/g, // file.c:12 and file.ts(12,3):, but no port
  /\.\w{1,10}(?=: )/g, // file.go: message
  /\bline(?= \d)/gi,
  /\b(?:error|warn|warning|notice|info|fatal|fail|failed|panicked|exception)(?=[ \t:[])/gi,
];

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
    line: (text) => write(hideFromMatchers(clean(text).trimEnd())),
    verbatim(title, text) {
      // The runner masks the job's secrets itself, even those that errand has found to be committed text.
      if (hideFromMatchers(jobRedactor(process.env).redact(clean(text))) !== text) return false;
      group(title);
      write(text);
      group();
      return true;
    },
    group,
    warning: (text) => warning(clean(text)),
    error: (text) => {
      group();
      error(clean(text));
    },
  };
}

/**
 * Set-up actions register problem matchers, which turn log lines into annotations even while commands are stopped. A
 * step cannot list them, and removing one would remove it for later steps too. So diagnostics get an invisible word joiner.
 */
function hideFromMatchers(text: string): string {
  return DIAGNOSTIC_PARTS.reduce((result, part) => result.replace(part, "$&\u2060"), text);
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
