import { readFileSync } from "node:fs";
import { SetupError, messageOf } from "../errors.ts";
import type { EventPayload } from "../intake/payload.ts";
import type { GitHubContext } from "./types.ts";

export function readContext(env: NodeJS.ProcessEnv): GitHubContext {
  const [owner, repo] = env.GITHUB_REPOSITORY?.split("/") ?? [];
  if (!owner || !repo) {
    throw new SetupError(
      `GITHUB_REPOSITORY is "${env.GITHUB_REPOSITORY ?? ""}", not owner/name. The action runs in a workflow; elsewhere, use "errand run".`,
    );
  }
  const serverUrl = withoutSlash(env.GITHUB_SERVER_URL || "https://github.com");
  const apiUrl = withoutSlash(env.GITHUB_API_URL || "https://api.github.com");
  const forge = apiUrl.endsWith("/api/v1") ? "gitea" : "github";
  const repoUrl = `${serverUrl}/${owner}/${repo}`;
  const runId = env.GITHUB_RUN_ID || "0";
  return {
    forge,
    serverUrl,
    apiUrl,
    graphqlUrl: forge === "gitea" ? undefined : env.GITHUB_GRAPHQL_URL || `${apiUrl.replace(/\/v3$/, "")}/graphql`,
    owner,
    repo,
    repoUrl,
    event: env.GITHUB_EVENT_NAME ?? "",
    payload: readPayload(env.GITHUB_EVENT_PATH),
    actor: env.GITHUB_ACTOR ?? "",
    ref: env.GITHUB_REF ?? "",
    sha: env.GITHUB_SHA ?? "",
    runId,
    runAttempt: Number(env.GITHUB_RUN_ATTEMPT) || 1,
    // Gitea's pages count runs within the repository.
    runUrl: `${repoUrl}/actions/runs/${(forge === "gitea" && env.GITHUB_RUN_NUMBER) || runId}`,
  };
}

function withoutSlash(url: string): string {
  return url.replace(/\/$/, "");
}

function readPayload(file: string | undefined): EventPayload {
  if (!file) return {};
  try {
    return (JSON.parse(new TextDecoder().decode(readFileSync(file))) as EventPayload | null) ?? {};
  } catch (error) {
    throw new SetupError(`GITHUB_EVENT_PATH names ${file}, which holds no readable event: ${messageOf(error)}`);
  }
}
