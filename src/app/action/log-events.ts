import type { Log } from "../../publish/state.ts";
import { formatDuration } from "../../report/format.ts";
import { CHECK_STATUSES, TREES } from "../../report/wording.ts";
import type { RunEvent } from "../../run/types.ts";
import { textOf } from "../../tools/finish.ts";

const MARKS = { good: "passes", bad: "fails", skip: "does not load, or fails in another way" };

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
