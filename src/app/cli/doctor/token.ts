import { timeLimit } from "../../../abort.ts";
import { messageOf } from "../../../errors.ts";
import type { Forge } from "../../../forge/forge.ts";
import { connectRemote } from "../../../git/remote.ts";
import type { Repository } from "../../../git/types.ts";
import { connectTo, nameOnForge, serverIn, tokenIn } from "../checkout.ts";
import { PULL_REQUEST_SETTING } from "../init/init.ts";
import { type ErrandStep, keySecretOf } from "../init/workflows.ts";
import type { Diagnosis } from "./types.ts";

interface Subject {
  repo: Repository;
  env: NodeJS.ProcessEnv;
  step?: ErrandStep;
  signal: AbortSignal;
}

const ANSWER_MS = 30_000;

/** Asks the forge what it can tell without changing anything. */
export async function* examineToken({ repo, env, step, signal: interrupt }: Subject): AsyncGenerator<Diagnosis> {
  const token = tokenIn(env);
  if (!token) {
    return yield {
      subject: "token",
      status: "skipped",
      message: "Its rights, the secret and the pull request setting were not tried.",
      fix: "To try them from here, set GH_TOKEN (gh auth token prints one).",
    };
  }
  const name = await nameOnForge(repo, env);
  if (!name) {
    return yield {
      subject: "token",
      status: "skipped",
      message: `The remote "origin" is not on ${serverIn(env)}.`,
      fix: "Set GITHUB_REPOSITORY, and for another forge GITHUB_SERVER_URL and GITHUB_API_URL.",
    };
  }
  const signal = AbortSignal.any([interrupt, timeLimit(ANSWER_MS)]);
  let forge: Forge;
  try {
    forge = await connectTo(name, token, env, signal, ANSWER_MS);
    await forge.defaultBranch();
  } catch (error) {
    return yield {
      subject: "token",
      status: "problem",
      message: `It cannot read ${name}: ${messageOf(error)}`,
      fix: "Check that the token is current and covers this repository.",
    };
  }
  try {
    await connectRemote(repo, { url: `${forge.context.repoUrl}.git`, token }).checkPush(signal);
    yield { subject: "token", status: "ok", message: `It may push to ${name}.` };
  } catch (error) {
    yield {
      subject: "token",
      status: "problem",
      message: `It may not push to ${name}.`,
      output: messageOf(error),
      fix: "Give it contents: write.",
    };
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
    if (isAllowed) return [{ subject: "token", status: "ok", message: "Workflows may open pull requests." }];
    return [{ subject: "token", status: "problem", message: "Workflows may not open pull requests.", fix }];
  } catch {
    const message = "Only an administrator's token can see whether workflows may open pull requests.";
    return [{ subject: "token", status: "skipped", message, fix }];
  }
}

async function examineSecret(forge: Forge, name: string): Promise<Diagnosis[]> {
  try {
    const isSet = await forge.hasSecret(name);
    if (isSet === undefined) return [];
    if (isSet) return [{ subject: "token", status: "ok", message: `The secret ${name} is set.` }];
    const fix = `Unless its organisation shares one: gh secret set ${name}`;
    return [{ subject: "token", status: "warning", message: `The repository has no secret ${name} of its own.`, fix }];
  } catch {
    return [
      { subject: "token", status: "skipped", message: `This token cannot see whether the secret ${name} is set.` },
    ];
  }
}
