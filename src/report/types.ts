/** What became of a result's change. */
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
  /** Why CI will not start by itself on the commit, and how to start it. */
  ciNotice?: string;
  /** The workflow run's page. */
  runUrl?: string;
  /** The policy's `trigger.phrase`, for the replies that a report suggests. The default is `/errand`. */
  phrase?: string;
}

/** How a repository writes its commits. */
export interface CommitStyle {
  /** Present when subjects follow Conventional Commits. */
  types?: string[];
  /** Present when only these scopes are allowed. */
  scopes?: string[];
  needsScope: boolean;
  /** Subjects begin with the part of the project that they change, as in `parser: ...`. */
  hasAreas: boolean;
  lowerCase: boolean;
  /** Subjects end with a full stop. */
  fullStop?: boolean;
  subjectLimit: number;
  lineLimit: number;
  signOff: boolean;
  /** The account that owns the repository. */
  owner?: string;
  /** Recent subjects. */
  examples: string[];
}
