import { messageOf } from "../../../errors.ts";
import type { Forge } from "../../../forge/forge.ts";
import { connectRemote } from "../../../git/remote.ts";
import type { Repository } from "../../../git/types.ts";
import { connectTo, forgeServer, forgeToken, nameOnForge } from "../checkout.ts";
import { PULL_REQUEST_SETTING } from "../init/init.ts";
import { type ErrandStep, keySecretOf } from "../init/workflows.ts";
import { about, type Diagnosis } from "./diagnosis.ts";

const ANSWER_MS = 30_000;
const { ok, warning, problem, skipped } = about("token");

/** Asks the forge what it can tell without changing anything. */
export async function* examineToken(
  repo: Repository,
  step: ErrandStep | undefined,
  signal: AbortSignal,
): AsyncGenerator<Diagnosis> {
  const token = forgeToken();
  if (!token) {
    const fix = "To try them from here, set GH_TOKEN (gh auth token prints one).";
    return yield skipped("Its rights, the secret and the pull request setting were not tried.", fix);
  }
  const name = await nameOnForge(repo);
  if (!name) {
    const fix = "Set GITHUB_REPOSITORY, and for another forge GITHUB_SERVER_URL and GITHUB_API_URL.";
    return yield skipped(`The remote "origin" is not on ${forgeServer()}.`, fix);
  }
  let forge: Forge;
  try {
    forge = await connectTo(name, token, ANSWER_MS, signal);
    await forge.defaultBranch();
  } catch (error) {
    const fix = "Check that the token is current and covers this repository.";
    return yield problem(`It cannot read ${name}: ${messageOf(error)}`, fix);
  }
  try {
    await connectRemote(repo, { url: `${forge.context.repoUrl}.git`, token }).checkPush(forge.signal);
    yield ok(`It may push to ${name}.`);
  } catch (error) {
    yield problem(`It may not push to ${name}.`, "Give it contents: write.", messageOf(error));
  }
  if (!step?.inputs.github_token) yield* await examineSetting(forge);
  const secret = step && keySecretOf(step);
  if (secret) yield* await examineSecret(forge, secret);
}

async function examineSetting(forge: Forge): Promise<Diagnosis[]> {
  const fix = `In the repository's ${PULL_REQUEST_SETTING}.`;
  try {
    const isAllowed = await forge.allowsPullRequests();
    if (isAllowed === undefined) return [];
    return [
      isAllowed ? ok("Workflows may open pull requests.") : problem("Workflows may not open pull requests.", fix),
    ];
  } catch {
    return [skipped("Only an administrator's token can see whether workflows may open pull requests.", fix)];
  }
}

async function examineSecret(forge: Forge, name: string): Promise<Diagnosis[]> {
  try {
    const isSet = await forge.hasSecret(name);
    if (isSet === undefined) return [];
    if (isSet) return [ok(`The secret ${name} is set.`)];
    const fix = `Unless its organisation shares one: gh secret set ${name}`;
    return [warning(`The repository has no secret ${name} of its own.`, fix)];
  } catch {
    return [skipped(`This token cannot see whether the secret ${name} is set.`)];
  }
}
