/** `warning` needs a look but stops no run. `skipped` could not be tried from here. */
type Status = "ok" | "warning" | "problem" | "skipped";

export interface Diagnosis {
  subject: "policy" | "workflow" | "sandbox" | "model" | "token" | "setup" | "checks";
  status: Status;
  message: string;
  /** What to do about it. */
  mend?: string;
  /** The end of what a failing command printed. */
  output?: string;
}

export interface DoctorOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  json?: boolean;
  model?: string;
  apiKey?: string;
  baseUrl?: string;
  headers?: string;
  policyFile?: string;
  job?: string;
  timeout?: string;
  maxCost?: string;
  sandbox?: "required" | "off";
  workingDirectory?: string;
}
