import type { Spend } from "../agent/types.ts";
import type { Objection } from "../policy/types.ts";
import type { PlanItem } from "../tools/types.ts";
import { NO_SPEND } from "./result.ts";
import type { RunEvent } from "./types.ts";

/** What a result needs from a run's events. The post step rebuilds it by replaying the transcript. */
export class EventSummary {
  spend: Spend;
  plan: PlanItem[];
  readonly refusals = new Map<string, Objection>();
  readonly notices = new Set<string>();
  structured: unknown;
  replied = false;
  lastRefused = false;
  /** The model's last final answer, and the last thing that it said on the way. */
  answer = "";
  remark = "";

  /** The spend and the plan belong to the conversation; the rest, to one task. */
  constructor(spend: Spend = NO_SPEND, plan: PlanItem[] = []) {
    this.spend = spend;
    this.plan = plan;
  }

  add(event: RunEvent): void {
    if (event.type === "usage") this.spend = event.total;
    if (event.type === "refusal") this.refusals.set(`${event.refusal.kind} ${event.refusal.subject}`, event.refusal);
    if (event.type === "notice") this.notices.add(event.text);
    if ("subagent" in event) return;
    if (event.type === "plan") this.plan = event.items;
    if (event.type === "submitted") this.structured = event.value;
    if (event.type === "tool_result") this.lastRefused = event.refused;
    if (event.type === "stop" && event.stop.kind === "answered") this.answer = event.stop.text.trim() || this.answer;
    if (event.type === "reply") {
      this.replied = true;
      this.remark = event.text.trim() || this.remark;
    }
  }
}
