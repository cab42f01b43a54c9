import { SetupError } from "../errors.ts";
import type { EventPayload } from "./objects.ts";

/** What the runner says about this job. */
export interface JobContext {
  /** `github` covers Enterprise Server too, and `gitea` covers Forgejo. */
  forge: "github" | "gitea";
  serverUrl: string;
  apiUrl: string;
  graphqlUrl: string;
  owner: string;
  repo: string;
  /** The repository's page. With `.git` it is the remote. */
  repoUrl: string;
  event: string;
  payload: EventPayload;
  actor: string;
  ref: string;
  sha: string;
  runId: string;
  runNumber: string;
  runAttempt: number;
}

/** The part of @actions/github's `context` that describes the event. The command line has none. */
type Event = Partial<{ eventName: string; payload: object | null; actor: string; ref: string; sha: string }>;

export function readContext(env: NodeJS.ProcessEnv, event: Event = {}): JobContext {
  const [owner, repo] = env.GITHUB_REPOSITORY?.split("/") ?? [];
  if (!owner || !repo) {
    throw new SetupError(
      `GITHUB_REPOSITORY is "${env.GITHUB_REPOSITORY ?? ""}", not owner/name. The action runs in a workflow; elsewhere, use "errand run".`,
    );
  }
  const serverUrl = (env.GITHUB_SERVER_URL || "https://github.com").replace(/\/$/, "");
  const apiUrl = (env.GITHUB_API_URL || "https://api.github.com").replace(/\/$/, "");
  const runId = env.GITHUB_RUN_ID || "0";
  return {
    forge: apiUrl.endsWith("/api/v1") ? "gitea" : "github",
    serverUrl,
    apiUrl,
    // The toolkit's default is github.com, which would get the token of another server.
    graphqlUrl: env.GITHUB_GRAPHQL_URL || `${apiUrl.replace(/\/v3$/, "")}/graphql`,
    owner,
    repo,
    repoUrl: `${serverUrl}/${owner}/${repo}`,
    event: event.eventName ?? "",
    payload: event.payload ?? {},
    actor: event.actor ?? "",
    ref: event.ref ?? "",
    sha: event.sha ?? "",
    runId,
    runNumber: env.GITHUB_RUN_NUMBER || runId,
    runAttempt: Number(env.GITHUB_RUN_ATTEMPT) || 1,
  };
}
