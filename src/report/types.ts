/** What became of an outcome's change. */
export interface Delivery {
  mode: "pr" | "workspace" | "none";
  branch?: string;
  commit?: string;
  pullRequest?: { number: number; url: string; draft: boolean };
  /** Given when the branch was pushed and the pull request could not be opened. */
  compareUrl?: string;
  /** The artifact that holds the patch, when the change was not pushed. */
  artifact?: { name: string; url?: string };
  /** What became of a patch that was meant for a pull request, and was neither pushed nor uploaded. */
  patch?: "printed" | "lost";
  /** What went wrong or otherwise than planned, one sentence each, with the fix. */
  problems: string[];
  /** The workflow run's page. */
  runUrl?: string;
  /** The policy's `trigger.phrase`, for the replies that a report suggests. The default is `/errand`. */
  phrase?: string;
}
