import { timeLimit } from "../../../abort.ts";
import { messageOf } from "../../../errors.ts";
import { connectModels } from "../../../models/model.ts";
import { parseModelNames, type Provider, PROVIDERS } from "../../../models/providers.ts";
import { withRetries } from "../../../models/retry.ts";
import type { Model } from "../../../models/types.ts";
import type { Policy } from "../../../policy/types.ts";
import { formatDuration } from "../../../report/format.ts";
import { hasPrice, refuseUnpricedModels } from "../../../run/settings.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import type { Diagnosis, DoctorOptions } from "./types.ts";

interface Subject {
  options: DoctorOptions;
  /** The workflow's. */
  inputs: Partial<Record<string, string>>;
  policy?: Policy;
  redactor: Redactor;
  signal: AbortSignal;
}

const ANSWER_MS = 60_000;
const RETRY_MS = 5000;
/** The least that every API takes. */
const FEW_TOKENS = 16;

export async function* examineModels({
  options,
  inputs,
  policy,
  redactor,
  signal,
}: Subject): AsyncGenerator<Diagnosis> {
  const { env, apiKey, headers } = options;
  const model = options.model ?? inputs.model;
  if (!model)
    return yield {
      subject: "model",
      status: "skipped",
      message: "None is named.",
      fix: "Give --model provider/name to try one.",
    };
  try {
    // A file in the repository does not get to choose where this machine's key is sent.
    const missing = options.model ? undefined : missingHere(model, options, inputs);
    if (missing)
      return yield {
        subject: "model",
        status: "skipped",
        message: `${model.trim().replaceAll("\n", ", ")} was not tried.`,
        fix: `To try it from here, ${missing}.`,
      };
    const settings = policy?.models ?? {};
    const models = await connectModels({
      model,
      apiKey,
      baseUrl: options.baseUrl,
      headers,
      settings,
      env,
      onSecret: (secret) => redactor.add(secret),
    });
    if (policy) refuseUnpricedModels({ models, policy });
    for (const each of models) yield await ask(each, signal);
  } catch (error) {
    yield { subject: "model", status: "problem", message: messageOf(error) };
  }
}

/** A workflow's key and address are usually kept on the forge, so their absence here is no fault. */
function missingHere(
  model: string,
  { env, apiKey, baseUrl }: DoctorOptions,
  inputs: Subject["inputs"],
): string | undefined {
  for (const [index, name] of parseModelNames(model).entries()) {
    const { keyVariables, urlVariable, url, selfHosted, cloud }: Provider = PROVIDERS[name.provider];
    const isFirst = index === 0;
    const needsUrl = selfHosted || !url || (isFirst && inputs.base_url);
    if (needsUrl && !env[urlVariable] && !(isFirst && baseUrl)) return `set ${urlVariable}`;
    const variables = cloud ? [cloud.variable, ...keyVariables] : keyVariables;
    if (!selfHosted && !variables.some((variable) => env[variable]) && !(isFirst && apiKey))
      return `set ${variables[0]}`;
  }
  return undefined;
}

async function ask(model: Model, interrupt: AbortSignal): Promise<Diagnosis> {
  const began = Date.now();
  const signal = AbortSignal.any([interrupt, timeLimit(ANSWER_MS)]);
  const request = {
    system: "Be brief.",
    tools: [],
    messages: [{ role: "user" as const, text: "Say OK." }],
    maxOutput: FEW_TOKENS,
    cacheKey: "doctor",
    signal,
    onText() {},
  };
  try {
    await withRetries(() => model.request(request), { signal, deadline: began + RETRY_MS, onRetry() {} });
  } catch (error) {
    const message = signal.aborted
      ? `${model.id} gave no answer in ${formatDuration(ANSWER_MS)}. Check its address.`
      : messageOf(error);
    return { subject: "model", status: "problem", message };
  }
  const message = `${model.id} answered in ${formatDuration(Date.now() - began)}.`;
  if (hasPrice(model)) return { subject: "model", status: "ok", message };
  return {
    subject: "model",
    status: "warning",
    message: `${message} Its price is unknown, so only limits.tokens bounds a run.`,
    fix: `Give it in the policy, in dollars per million tokens: models: { "${model.id}": { input: 1, output: 5 } }`,
  };
}
