import type { Result } from "../run/types.ts";
import type { Marker } from "../forge/marker.ts";
import type { Journal } from "./types.ts";

export function workingMarker({ run, destination }: Journal): Marker {
  return { run, conclusion: "working", tried: destination?.fixing, taken: destination?.taken };
}

/** `outcome` must be redacted already, since the marker is encoded. */
export function finalMarker(journal: Journal, outcome: Result, change?: string): Marker {
  const failing = outcome.proof?.newFailures ?? [];
  const notes = [
    outcome.reason,
    failing.length > 0 && `Still failing: ${failing.slice(0, 10).join("; ")}`,
    outcome.title,
    outcome.summary,
  ];
  const asked = outcome.refusals.filter(({ decision }) => decision === "ask").map(({ subject }) => subject);
  return {
    ...workingMarker(journal),
    conclusion: outcome.conclusion,
    branch: journal.landing?.branch,
    commit: journal.landing?.commit,
    notes: notes.filter(Boolean).join("\n"),
    plan: outcome.plan,
    asked: [...new Set(asked)],
    change,
  };
}
