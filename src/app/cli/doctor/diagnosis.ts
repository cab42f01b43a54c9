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

type Diagnose = (message: string, fix?: string, output?: string) => Diagnosis;

/** For each status, a function that makes a diagnosis of this subject. */
export function about(subject: Diagnosis["subject"]): Record<Status, Diagnose> {
  const as =
    (status: Status): Diagnose =>
    (message, fix, output) => ({ subject, status, message, fix, output });
  return { ok: as("ok"), warning: as("warning"), problem: as("problem"), skipped: as("skipped") };
}
