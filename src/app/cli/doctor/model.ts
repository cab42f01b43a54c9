import { timeLimit } from "../../../abort.ts";
import { messageOf } from "../../../errors.ts";
import { withRetries } from "../../../models/error.ts";
import { parseModelNames, type Provider, PROVIDERS } from "../../../models/providers.ts";
import type { Model } from "../../../models/types.ts";
import type { Policy } from "../../../policy/types.ts";
import { formatDuration } from "../../../report/text.ts";
import { connectLocalModels, type RunFlags } from "../../../run/local.ts";
import { hasPrice, refuseUnpricedModels } from "../../../run/settings.ts";
import type { Redactor } from "../../../secrets/redactor.ts";
import { about, type Diagnosis } from "./diagnosis.ts";

/** The inputs of the workflow's step. */
type Inputs = Partial<Record<string, string>>;

const ANSWER_MS = 60_000;
const RETRY_MS = 5000;
/** The least that every API takes. */
const FEW_TOKENS = 16;
const { ok, warning, problem, skipped } = about("model");

export async function* examineModels(
  flags: RunFlags,
  inputs: Inputs,
  policy: Policy | undefined,
  redactor: Redactor,
  signal: AbortSignal,
): AsyncGenerator<Diagnosis> {
  const model = flags.model ?? inputs.model;
  if (!model) return yield skipped("None is named.", "Give --model provider/name to try one.");
  try {
    // A file in the repository must not choose where this machine's key is sent.
    const missing = flags.model ? undefined : missingHere(model, flags, inputs);
    const names = model.trim().replaceAll("\n", ", ");
    if (missing) return yield skipped(`${names} was not tried.`, `To try it from here, ${missing}.`);
    const models = await connectLocalModels({ ...flags, model }, policy?.models ?? {}, redactor);
    if (policy) refuseUnpricedModels({ models, policy });
    for (const each of models) yield await ask(each, signal);
  } catch (error) {
    yield problem(messageOf(error));
  }
}

/** A workflow's key and address are usually kept on the forge, so their absence here is no fault. */
function missingHere(model: string, { apiKey, baseUrl }: RunFlags, inputs: Inputs): string | undefined {
  const { env } = process;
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
    if (!signal.aborted) return problem(messageOf(error));
    return problem(`${model.id} gave no answer in ${formatDuration(ANSWER_MS)}. Check its address.`);
  }
  const message = `${model.id} answered in ${formatDuration(Date.now() - began)}.`;
  if (hasPrice(model)) return ok(message);
  return warning(
    `${message} Its price is unknown, so the cost limit ${model.isHosted ? "assumes a high one" : "takes it for free"}.`,
    `Give it in the policy, in dollars per million tokens: models: { "${model.id}": { input: 1, output: 5 } }`,
  );
}
