import type { Log } from "../../publish/state.ts";
import { formatDuration } from "../../report/format.ts";
import { CHECK_STATUSES, PROOF_ROWS } from "../../report/wording.ts";
import type { RunEvent } from "../../run/types.ts";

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
    case "check_start":
      return log.group(`Check ${PROOF_ROWS[event.row]}: ${event.command}`);
    case "check": {
      const { command, status, ms, output } = event.result;
      if (output) log.line(output);
      log.group();
      const wanted = event.row === "newTests" && status === "failed" ? ", as it should" : "";
      return log.line(
        `${command} ${CHECK_STATUSES[status].name} ${PROOF_ROWS[event.row]}${wanted} (${formatDuration(ms)})`,
      );
    }
    default:
      return undefined;
  }
}
