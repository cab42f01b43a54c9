import { SetupError } from "../errors.ts";
import { statusOf } from "../forge/client.ts";
import type { GitHubClient, GitHubContext } from "../forge/types.ts";
import { inBatches } from "./batches.ts";
import { Skip, isWithheld } from "./dismissal.ts";
import type { Account } from "./payload.ts";
import { watchedRun } from "./trigger.ts";

/** Who may give errand work: people with write permission, and the bots that the policy names. */
export interface People {
  /** Skips the run unless whoever caused the event may start one. */
  requireStarter(): Promise<void>;
  /** Looks these accounts up together, and gives a test for them. Whoever cannot be looked up fails it. */
  trustedAmong(accounts: (Account | null)[]): Promise<(account: Account | null) => boolean>;
}

type Standing = "writer" | "other" | "unknown";

/** With more people than this, one list of the collaborators is cheaper than a request for each. */
const FEW = 2;
const MOST_LOOKUPS = 100;
const MOST_UNLISTED = 20;

/** Begins to look up the event's sender at once; the policy that names the bots is needed only later. */
export function knowPeople(client: GitHubClient): (bots: string[]) => People {
  const { context } = client;
  const standings = new Map<string, Promise<Standing>>();
  let everyWriter: Promise<Set<string> | undefined> | undefined;
  const standingOf = (login: string): Promise<Standing> => {
    const known = standings.get(login.toLowerCase()) ?? askStanding(client, login);
    standings.set(login.toLowerCase(), known);
    return known;
  };
  const starter = starterOf(context);
  if (starter && !isBot(starter)) standingOf(starter.login).catch(() => {});

  return (bots) => {
    const named = new Set(bots.map(botName));
    return {
      async requireStarter() {
        if (!starter) return;
        if (isBot(starter)) {
          if (named.has(botName(starter.login))) return;
          throw new Skip(`${starter.login} is a bot that "trigger.bots" does not name.`);
        }
        const standing = await standingOf(starter.login);
        if (standing === "other") throw new Skip(`${starter.login} has no write permission on this repository.`);
        if (standing === "unknown") {
          throw new SetupError(
            `The forge will not tell this token whether ${starter.login} may write. Set "github_token" to a token of one of the repository's administrators.`,
          );
        }
      },

      async trustedAmong(accounts) {
        const logins = new Set(accounts.flatMap((one) => (one && !isBot(one) ? [one.login.toLowerCase()] : [])));
        const unasked = [...logins].filter((login) => !standings.has(login));
        const listed = await (unasked.length > FEW ? (everyWriter ??= listWriters(client)) : everyWriter);
        const found = new Set(listed);
        // The job's token is no member of an organisation, and its list may leave out those who write through a team.
        if (!listed || context.payload.repository?.owner?.type === "Organization") {
          const most = listed ? MOST_UNLISTED : MOST_LOOKUPS;
          await inBatches(unasked.filter((login) => !found.has(login)).slice(-most), standingOf);
        }
        for (const login of logins) if ((await standings.get(login)) === "writer") found.add(login);
        return (one) =>
          one !== null && (isBot(one) ? named.has(botName(one.login)) : found.has(one.login.toLowerCase()));
      },
    };
  };
}

function isBot({ login, type, id = 0 }: Account): boolean {
  return type === "Bot" || login.endsWith("[bot]") || id < 0;
}

function botName(login: string): string {
  return login.toLowerCase().replace(/\[bot\]$/, "");
}

/** A schedule needs nobody: its actor is merely whoever last touched the workflow. */
function starterOf(context: GitHubContext): Account | undefined {
  const { event, payload, actor } = context;
  return event === "schedule" ? undefined : (watchedRun(context)?.actor ?? payload.sender ?? { login: actor });
}

async function askStanding({ octokit, repo, context }: GitHubClient, username: string): Promise<Standing> {
  if (username === "") return "other";
  try {
    const { data } = await octokit.rest.repos.getCollaboratorPermissionLevel({ ...repo, username });
    return ["write", "admin", "owner"].includes(data.permission) ? "writer" : "other";
  } catch (error) {
    if (!isWithheld(error)) throw error;
    if (statusOf(error) === 404) return "other";
    // Gitea answers only administrators.
    return username.toLowerCase() === context.owner.toLowerCase() ? "writer" : "unknown";
  }
}

async function listWriters(client: GitHubClient): Promise<Set<string> | undefined> {
  // Gitea's list leaves out owners and teams, and gives no permissions.
  if (client.context.forge === "gitea") return undefined;
  try {
    const people = await client.list<Account & { permissions?: { push: boolean } }>(
      "GET /repos/{owner}/{repo}/collaborators",
      { permission: "push" },
    );
    return new Set(people.filter(({ permissions }) => permissions?.push).map(({ login }) => login.toLowerCase()));
  } catch (error) {
    if (isWithheld(error)) return undefined;
    throw error;
  }
}
