import type { CheckResult } from "../../proof/types.ts";
import type { ModelTest } from "../types.ts";

/** What a later review knows of a finding. */
export interface FindingNote {
  /** Relative to the checkout. */
  path: string;
  line: number;
  title: string;
  /** A digest of that line's text, which outlasts its number. */
  source: string;
  /** The id of a test that proved it. An unproved finding has none. */
  testId?: string;
}

export interface ReviewFinding extends FindingNote {
  endLine: number;
  body: string;
  /** Present exactly when the finding is proved. */
  proof?: {
    test: ModelTest;
    output: string;
    passesOnBase: boolean;
    /** Whether the test fails on the base in the same way. */
    isOld?: boolean;
    /** What replaces the lines. It is kept only if the test passes with it. */
    suggestion?: string;
    /** Whether the lines are inside one hunk of the diff. */
    isInDiff: boolean;
  };
  /** Why it is unproved. */
  whyUnproved?: string;
}

export interface EarlierFinding extends FindingNote {
  test?: ModelTest;
}

/** What a review is given beyond its task. The diff is that from `start.base` to `start.commit`. */
export interface ReviewInput {
  /** The findings of earlier reviews that are not known to be fixed. */
  earlier: EarlierFinding[];
  /** The commit that the last whole review read, and its change as a tree on today's base. */
  since?: { commit: string; tree: string };
}

export type SkipReason = "generated" | "binary" | "large" | "outside";

/** What a review has found so far. Each event of the type `review` replaces the fields that it gives. */
export interface Review {
  commit: string;
  base: string;
  since?: string;
  /** `isOld`: it fails in no way that it does not fail on the base. `isUnloaded`: none of its tests loads. */
  checks: (CheckResult & { isOld?: boolean; isUnloaded?: boolean })[];
  leftToCi: number;
  findings: ReviewFinding[];
  /** The earlier proved findings, by what their tests do now. */
  earlier: (EarlierFinding & { state: "fixed" | "open" | "unclear" })[];
  /** How many files there are to read, and those that the model has not finished with. */
  files: number;
  unread: string[];
  skipped: { path: string; reason: SkipReason }[];
}
