import type { Spend } from "../agent/types.ts";
import type { Phase, RunEvent } from "../run/types.ts";
import type { PlanItem } from "../tools/types.ts";
import { blocks, bullets, code, fit, link } from "./markdown/syntax.ts";
import { planList, usage } from "./sections/overview.ts";
import { formatDuration } from "./text.ts";
import { CHECK_STATUSES, PHASES, TREES } from "./wording.ts";

export interface Progress {
  add(event: RunEvent): void;
  /** Reads no clock, so an unchanged text means that there is nothing to edit. */
  render(runUrl?: string): string;
}

const RECENT = 5;

/** The comment while the run goes on: the phase, the model's plan, the latest actions and the spending so far. */
export function createProgress(): Progress {
  let phase: Phase = "preparing";
  let plan: PlanItem[] = [];
  let spend: Spend | undefined;
  let recent: RunEvent[] = [];

  return {
    add(event) {
      if (event.type === "phase") phase = event.phase;
      else if (event.type === "usage") spend = event.total;
      else if (event.type === "plan" && !event.subagent) plan = event.items;
      else if (describeActivity(event)) {
        // A check's result takes the place of its start.
        const earlier = event.type === "check" ? recent.filter(({ type }) => type !== "check_start") : recent;
        recent = [...earlier, event].slice(-RECENT);
      }
    },
    render: (runUrl) =>
      fit((room) =>
        blocks(
          `### ⏳ ${PHASES[phase]}${runUrl ? ` · ${link("Follow the run", runUrl)}` : ""}`,
          "errand is working on this, and will put the result here.",
          plan.length > 0 && blocks("**The model's plan**", planList(plan, room)),
          recent.length > 0 && blocks("**Latest**", bullets(recent.map(describeActivity))),
          spend && usage(spend, undefined, undefined, room),
        ),
      ),
  };
}

function describeActivity(event: RunEvent): string {
  switch (event.type) {
    case "tool_call":
      return event.call.name === "todo_write" ? "" : `${event.subagent ? "Subagent: " : ""}${brief(event.label)}`;
    case "still_running":
      return `Still running after ${formatDuration(event.seconds * 1000)}: ${brief(event.label)}`;
    case "refusal":
      return `⛔ Refused: ${brief(event.refusal.subject)}`;
    case "retry":
      return `Waiting ${formatDuration(event.waitMs)} to ask ${brief(event.model)} again`;
    case "context":
      return event.reason === "handover" ? `${brief(event.model)} takes over` : "";
    case "check_start":
      return `Running ${brief(event.name)} ${TREES[event.tree]}`;
    case "check":
      return `${brief(event.result.name)} ${CHECK_STATUSES[event.result.status].name} ${TREES[event.tree]}`;
    default:
      return "";
  }
}

function brief(text: string): string {
  return code(text, 100);
}
