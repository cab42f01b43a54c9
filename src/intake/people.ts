import { SetupError } from "../errors.ts";
import { inBatches } from "../forge/client.ts";
import type { JobContext } from "../forge/context.ts";
import type { Forge, Permission } from "../forge/forge.ts";
import type { Account } from "../forge/objects.ts";
import { Skip } from "./skip.ts";
import { watchedRun } from "./trigger.ts";

/** Who may give errand work: people with write permission, and the bots that the policy names. */
export interface People {
  /** Skips the run unless whoever caused the event may start one. */
  requireStarter(): Promise<void>;
  trusts(account: Account | null): Promise<boolean>;
  /** Looks these accounts up together, and gives a test for them. Whoever cannot be looked up fails it. */
  trustedAmong(accounts: (Account | null)[]): Promise<(account: Account | null) => boolean>;
}

/** With more people than this, one list of the collaborators is cheaper than a request for each. */
const FEW = 2;
const MAX_LOOKUPS = 100;
const MAX_UNLISTED = 20;

/** Begins to look up the event's sender at once; the policy that names the bots is needed only later. */
export function lookUpPeople(forge: Forge): (bots: string[]) => People {
  const { context } = forge;
  const permissions = new Map<string, Promise<Permission>>();
  let everyWriter: Promise<Set<string> | undefined> | undefined;
  const permissionOf = (login: string): Promise<Permission> => {
    const known =
      permissions.get(login.toLowerCase()) ??
      (login ? forge.permissionOf(login) : Promise.resolve<Permission>("other"));
    permissions.set(login.toLowerCase(), known);
    return known;
  };
  const starter = starterOf(context);
  if (starter && !isBot(starter)) permissionOf(starter.login).catch(() => {});

  return (bots) => {
    const named = new Set(bots.map(botName));
    return {
      async requireStarter() {
        if (!starter) return;
        if (isBot(starter)) {
          if (named.has(botName(starter.login))) return;
          throw new Skip(`${starter.login} is a bot that "trigger.bots" does not name.`);
        }
        const permission = await permissionOf(starter.login);
        if (permission === "other") throw new Skip(`${starter.login} has no write permission on this repository.`);
        if (permission === "unknown") {
          throw new SetupError(
            `The forge will not tell this token whether ${starter.login} may write. Set "github_token" to a token of one of the repository's administrators.`,
          );
        }
      },

      async trusts(account) {
        return (await this.trustedAmong([account]))(account);
      },

      async trustedAmong(accounts) {
        const logins = new Set(accounts.flatMap((one) => (one && !isBot(one) ? [one.login.toLowerCase()] : [])));
        const unasked = [...logins].filter((login) => !permissions.has(login));
        const listed = await (unasked.length > FEW ? (everyWriter ??= forge.writers()) : everyWriter);
        const found = new Set(listed);
        // The job's token is no member of an organisation, and its list may leave out those who write through a team.
        if (!listed || context.payload.repository?.owner?.type === "Organization") {
          const max = listed ? MAX_UNLISTED : MAX_LOOKUPS;
          await inBatches(unasked.filter((login) => !found.has(login)).slice(-max), permissionOf);
        }
        for (const login of logins) if ((await permissions.get(login)) === "write") found.add(login);
        return (one) =>
          one !== null && (isBot(one) ? named.has(botName(one.login)) : found.has(one.login.toLowerCase()));
      },
    };
  };
}

export function isBot({ login, type, id = 0 }: Account): boolean {
  return type === "Bot" || login.endsWith("[bot]") || id < 0;
}

function botName(login: string): string {
  return login.toLowerCase().replace(/\[bot\]$/, "");
}

/** A schedule needs nobody: its actor is merely whoever last touched the workflow. */
function starterOf(context: JobContext): Account | undefined {
  const { event, payload, actor } = context;
  return event === "schedule" ? undefined : (watchedRun(context)?.actor ?? payload.sender ?? { login: actor });
}
