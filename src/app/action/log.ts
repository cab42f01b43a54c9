import { randomUUID } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { endGroup, error, startGroup, warning } from "@actions/core";
import type { Log } from "../../publish/state.ts";
import { formatDuration } from "../../report/text.ts";
import { CHECK_STATUSES, TREES } from "../../report/wording.ts";
import type { RunEvent } from "../../run/types.ts";
import { createRedactor, type Redactor } from "../../secrets/redactor.ts";
import { secretsIn } from "../../secrets/shapes.ts";
import { textOf } from "../../tools/finish.ts";

/** The parts of a diagnostic that problem matchers look for. Each match ends where the text will be broken. */
const DIAGNOSTIC_PARTS = [
  /\S(?=:\d|\(\d+(?:,\d+){0,3}\):)(?!(?<=https?:\/\/[\w.-]{1,253}):\d+\/)/g, // file.c:12 and file.ts(12,3):, but no port
  /\.\w{1,10}(?=: )/g, // file.go: message
  /\bline(?= \d)/gi,
  /\b(?:error|warn|warning|notice|info|fatal|fail|failed|panicked|exception)(?=[ \t:[])/gi,
];
const MARKS = { good: "passes", bad: "fails", skip: "does not load, or fails in another way" };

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

/** Writes a run to the log, with one group for each step of the model and each check. */
export function logEvent(log: Log, event: RunEvent): void {
  const who = "subagent" in event && event.subagent ? `Subagent ${event.subagent}: ` : "";
  switch (event.type) {
    case "user":
      log.group(`${who}Message to the model`);
      return log.line(event.text);
    case "context":
      log.group();
      return log.line(
        `${who}${event.reason === "compaction" ? "Context compacted for" : "Working with"} ${event.model}`,
      );
    case "retry":
      return log.line(`${who}${event.model} failed; next try in ${formatDuration(event.waitMs)}: ${event.message}`);
    case "reply":
      log.group(`${who}Step ${event.step}: ${event.calls.map((call) => call.name).join(", ") || "answer"}`);
      return event.text ? log.line(event.text) : undefined;
    case "tool_call":
      return log.line(`${who}> ${event.label}`);
    case "tool_result":
      return log.line(event.text);
    case "still_running":
      return log.line(`${who}Still running after ${event.seconds} seconds: ${event.label}`);
    case "notice":
      return log.line(`${who}${event.text}`);
    case "bisected":
      log.group();
      return log.line(`Bisecting: on ${event.commit.slice(0, 12)} the test ${MARKS[event.mark]}`);
    case "finished":
      return log.line(textOf(event.finish));
    case "setup_step":
      return log.line(`Setting up: ${event.name}`);
    // Checks can run side by side, so each one's group opens only with its result.
    case "check_start":
      log.group();
      return log.line(`Running ${event.name} ${TREES[event.tree]}`);
    case "check": {
      const { name, status, ms, output } = event.result;
      log.group(output ? `Check ${TREES[event.tree]}: ${name}` : undefined);
      if (output) log.line(output);
      log.group();
      const wanted = event.tree === "newTests" && status === "failed" ? ", as it should" : "";
      return log.line(`${name} ${CHECK_STATUSES[status].name} ${TREES[event.tree]}${wanted} (${formatDuration(ms)})`);
    }
    default:
      return undefined;
  }
}

/** Knows the step's secrets before anything can go wrong: its inputs, the runner's tokens and the job's variables. */
export function jobRedactor(env: NodeJS.ProcessEnv): Redactor {
  const { INPUT_API_KEY, INPUT_GITHUB_TOKEN, ACTIONS_RUNTIME_TOKEN, ACTIONS_ID_TOKEN_REQUEST_TOKEN } = env;
  const named = [INPUT_API_KEY, INPUT_GITHUB_TOKEN, ACTIONS_RUNTIME_TOKEN, ACTIONS_ID_TOKEN_REQUEST_TOKEN];
  return createRedactor(
    named.map((secret) => secret?.trim()),
    secretsIn(env),
  );
}
