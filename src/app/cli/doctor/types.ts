import type { LocalOptions } from "../../../run/local.ts";

/** `warning` needs a look but stops no run. `skipped` could not be tried from here. */
type Status = "ok" | "warning" | "problem" | "skipped";

export interface Diagnosis {
  subject: "policy" | "workflow" | "sandbox" | "model" | "token" | "setup" | "checks";
  status: Status;
  message: string;
  /** What to do about it. */
  fix?: string;
  /** The end of what a failing command printed. */
  output?: string;
}

export type DoctorOptions = LocalOptions & { json?: boolean };
