import type { Spend } from "../agent/types.ts";
import type { Objection } from "../policy/types.ts";
import { keptKind } from "../proof/verdict.ts";
import { FINISH, type Finish } from "../tools/finish.ts";
import type { PlanItem } from "../tools/types.ts";
import { NO_SPEND } from "./result.ts";
import type { Review } from "./review/types.ts";
import type { RunEvent, Triage } from "./types.ts";

const NO_REVIEW: Review = {
  commit: "",
  base: "",
  checks: [],
  leftToCi: 0,
  findings: [],
  earlier: [],
  files: 0,
  unread: [],
  skipped: [],
};

const NO_TRIAGE: Triage = {
  branch: "",
  commit: "",
  trigger: { label: "", phrase: "" },
  isCapped: false,
  reproduction: null,
  attempts: [],
  labels: [],
  duplicates: [],
};

/** What a result needs from a run's events. The post step rebuilds it by replaying the transcript. */
export class EventSummary {
  spend: Spend;
  plan: PlanItem[];
  readonly refusals = new Map<string, Objection>();
  readonly notices = new Set<string>();
  structured: unknown;
  review: Review | undefined;
  triage: Triage | undefined;
  replied = false;
  lastRefused = false;
  /** All that its calls of `finish` have said. */
  finish: Partial<Finish> = {};
  #hasJustFinished = false;
  /** The reply with no tool call that last ended the work, and the last thing that it said on the way. */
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
    if (event.type === "review") this.review = { ...(this.review ?? NO_REVIEW), ...event.review };
    if (event.type === "triage") this.triage = { ...(this.triage ?? NO_TRIAGE), ...event.triage };
    if (event.type === "plan") this.plan = event.items;
    if (event.type === "submitted") this.structured = event.value;
    if (event.type === "tool_result" && event.name !== FINISH) this.lastRefused = event.refused;
    if (event.type === "finished") this.#addFinish(event.finish);
    if (event.type === "stop") {
      if (event.stop.kind === "answered" && !this.#hasJustFinished) this.answer = event.stop.text.trim() || this.answer;
      this.#hasJustFinished = false;
    }
    if (event.type === "reply") {
      this.replied = true;
      this.remark = event.text.trim() || this.remark;
    }
  }

  /** A later call replaces only what it gives. */
  #addFinish(later: Finish): void {
    const earlier = this.finish;
    // What it said of finished work does not describe its giving up.
    const words = later.outcome === (earlier.outcome ?? later.outcome) ? earlier : {};
    this.finish = {
      outcome: later.outcome,
      kind: keptKind(earlier.kind, later.kind),
      title: later.title?.trim() || earlier.title,
      body: later.body?.trim() || words.body,
      reply: later.reply?.trim() || words.reply,
      changed_tests: [...(later.changed_tests ?? []), ...(earlier.changed_tests ?? [])],
      threads: [...(later.threads ?? []), ...(earlier.threads ?? [])],
      command: later.command ?? earlier.command,
      labels: later.labels ?? earlier.labels,
      duplicates: later.duplicates ?? earlier.duplicates,
    };
    if (later.title ?? later.body ?? later.reply) this.answer = "";
    // A first run shows only its body, so a later reply to what the proof found would be lost.
    if (words.body && !words.reply && !later.body) this.answer ||= later.reply?.trim() ?? "";
    this.#hasJustFinished = true;
  }
}
