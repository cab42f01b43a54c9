import type { ModelSettings } from "../policy/types.ts";
import { type ModelName, type Provider, type ProviderName, PROVIDERS } from "./providers.ts";
import type { Usage } from "./types.ts";

/** US dollars per million tokens, for a request of more than `above` input tokens. */
interface Rates {
  above: number;
  input: number;
  cached: number;
  cacheWrite: number;
  output: number;
}

/** What is known of a model. `rates` is empty when the price is unknown, and otherwise in rising order. */
export interface Facts {
  rates: Rates[];
  context?: number;
  maxOutput?: number;
  vision?: boolean;
  reasons?: boolean;
  /** For a model that might not reason at all unless it is asked to. */
  defaultEffort?: string;
  /** The form of Anthropic's `thinking` that it takes. */
  thinking?: "adaptive" | "budget";
}

interface ListedCost {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface Listed {
  cost: ListedCost & { tiers?: readonly (ListedCost & { inputTokensAbove: number })[] };
  contextWindow: number;
  maxTokens: number;
  input: readonly string[];
  reasoning: boolean;
  /** The provider's word for each effort, or null for one that the model lacks. */
  thinkingLevelMap?: Partial<Record<string, string | null>>;
  compat?: object;
}

// Each table is a chunk of its own in the bundle, and only the one in use is ever read.
const TABLES: Partial<Record<ProviderName, () => Promise<Record<string, Listed>>>> = {
  anthropic: async () => (await import("@earendil-works/pi-ai/providers/anthropic.models")).ANTHROPIC_MODELS,
  openai: async () => (await import("@earendil-works/pi-ai/providers/openai.models")).OPENAI_MODELS,
  azure: async () => (await import("@earendil-works/pi-ai/providers/azure.models")).AZURE_MODELS,
  openrouter: async () => (await import("@earendil-works/pi-ai/providers/openrouter.models")).OPENROUTER_MODELS,
  gemini: async () => (await import("@earendil-works/pi-ai/providers/google.models")).GOOGLE_MODELS,
  deepseek: async () => (await import("@earendil-works/pi-ai/providers/deepseek.models")).DEEPSEEK_MODELS,
  groq: async () => (await import("@earendil-works/pi-ai/providers/groq.models")).GROQ_MODELS,
  mistral: async () => (await import("@earendil-works/pi-ai/providers/mistral.models")).MISTRAL_MODELS,
  xai: async () => (await import("@earendil-works/pi-ai/providers/xai.models")).XAI_MODELS,
};

const ARCHIVE_IDS: Partial<Record<ProviderName, string>> = { gemini: "google", xai: "x-ai" };
/** Every provider that charges for cache writes charges this multiple of input, at the default lifetime. */
const CACHE_WRITE_FACTOR = 1.25;
/** Bedrock and Vertex charge Anthropic's prices on their global endpoints, and this multiple on the others. */
const REGIONAL_FACTOR = 1.1;
/** Claude 3.7 to 4.5 think only when they are given a budget of tokens. */
const TAKES_BUDGET = /^claude-(3-7-sonnet|(haiku|sonnet|opus)-4(-[015])?)(-\d{8}|-latest)?$/;

/** The bundled tables' facts about a model, with the policy's settings on top. */
export async function lookUp(model: ModelName, settings: ModelSettings, region?: string): Promise<Facts> {
  const inCloud = model.provider === "bedrock" || model.provider === "vertex";
  const known = await (inCloud ? findInCloud(model, settings, region) : findKnown(model, settings));
  return {
    ...known,
    context: settings.context ?? known.context,
    vision: settings.vision ?? known.vision,
    rates: (known.rates.length > 0 ? known.rates : [undefined]).flatMap((rates) => override(rates, settings)),
  };
}

export function priceOf({ rates }: Facts, { input, cached, cacheWrite, output }: Usage): number | undefined {
  const rate = rates.findLast(({ above }) => input > above) ?? rates[0];
  if (!rate) return undefined;
  const fresh = Math.max(0, input - cached - cacheWrite);
  return (fresh * rate.input + cached * rate.cached + cacheWrite * rate.cacheWrite + output * rate.output) / 1e6;
}

/** The price on the tier that a reply reports. Undefined where that is the listed price, or there is none. */
export function priceOnTier(
  { provider, name, facts }: ModelName & { facts: Facts },
  usage: Usage,
  tier = "",
): number | undefined {
  const { flex }: Provider = PROVIDERS[provider];
  const listed = priceOf(facts, usage);
  if (!flex || listed === undefined) return undefined;
  // An account may be set to the dearer tier without errand asking for it.
  if (tier === "priority" || tier === "fast") return listed * (name === "gpt-5.5" ? 2.5 : 2);
  return tier === "flex" ? listed / 2 : undefined;
}

/** `us.anthropic.claude-haiku-4-5-20251001-v1:0` and `claude-haiku-4-5@20251001` are the same model as Anthropic's. */
async function findInCloud(model: ModelName, settings: ModelSettings, region: string | undefined): Promise<Facts> {
  const name = model.name.replace(/^.*anthropic\.|-v\d+(:\d+)?$/g, "").replace("@", "-");
  const facts = await findKnown({ ...model, provider: "anthropic", name }, settings);
  const factor = region === "global" || /(^|\/)global\./.test(model.name) ? 1 : REGIONAL_FACTOR;
  const rates = facts.rates.map(({ above, input, cached, cacheWrite, output }) => ({
    above,
    input: input * factor,
    cached: cached * factor,
    cacheWrite: cacheWrite * factor,
    output: output * factor,
  }));
  return { ...facts, rates };
}

async function findKnown({ provider, name }: ModelName, settings: ModelSettings): Promise<Facts> {
  const table = await TABLES[provider]?.();
  if (!table) return { rates: [] };
  const listed = Object.hasOwn(table, name) ? table[name] : undefined;
  const described = [settings.input, settings.output, settings.context].every((value) => value !== undefined);
  let facts: Facts = { rates: [] };
  if (listed) facts = fromTable(listed, name);
  else if (!described) facts = await fromArchive(ARCHIVE_IDS[provider] ?? provider, name);
  const takesBudget = provider === "anthropic" && TAKES_BUDGET.test(name);
  return takesBudget ? { ...facts, thinking: "budget", defaultEffort: "medium" } : facts;
}

function fromTable(listed: Listed, name: string): Facts {
  const { cost, contextWindow, maxTokens, input, reasoning, compat, thinkingLevelMap: levels = {} } = listed;
  const adaptive = compat && "forceAdaptiveThinking" in compat && compat.forceAdaptiveThinking === true;
  // A model whose reasoning cannot be switched off keeps its provider's default.
  const mayNotReason = reasoning && !adaptive && levels.off !== null;
  // The table writes zero for a price that it does not know, such as a router's.
  const priced = cost.output > 0 || name.endsWith(":free");
  const tiers = [{ ...cost, inputTokensAbove: 0 }, ...(cost.tiers ?? [])];
  return {
    rates: priced ? tiers.map((tier) => ratesOf(tier.inputTokensAbove, tier)).sort((a, b) => a.above - b.above) : [],
    context: contextWindow,
    maxOutput: maxTokens,
    vision: input.includes("image"),
    reasons: reasoning,
    defaultEffort: mayNotReason ? ["medium", "high", "low"].find((level) => levels[level] !== null) : undefined,
    thinking: adaptive ? "adaptive" : undefined,
  };
}

/** The first table holds only current models. This one also has retired ones, but is slower to load. */
async function fromArchive(providerId: string, name: string): Promise<Facts> {
  const { calcPrice } = await import("@pydantic/genai-prices");
  const found = calcPrice({}, name, { providerId });
  if (!found) return { rates: [] };
  const prices = found.model_price;
  const starts = Object.values(prices).flatMap((price) => (typeof price === "object" ? price.tiers : []));
  const rates = [...new Set([0, ...starts.map(({ start }) => start)])]
    .sort((a, b) => a - b)
    .map((above) => {
      const at = (key: string): number => {
        const price = prices[key] ?? 0;
        if (typeof price === "number") return price;
        return price.tiers.findLast(({ start }) => start <= above)?.price ?? price.base;
      };
      const cache = { cacheRead: at("cache_read_mtok"), cacheWrite: at("cache_write_mtok") };
      return ratesOf(above, { input: at("input_mtok"), output: at("output_mtok"), ...cache });
    });
  return { rates: rates.every(({ output }) => output > 0) ? rates : [], context: found.model.context_window };
}

/** Where no cache price is listed, those tokens cost what other input does. */
function ratesOf(above: number, { input, cacheRead, cacheWrite, output }: ListedCost): Rates {
  return { above, input, cached: cacheRead || input, cacheWrite: Math.max(cacheWrite, input), output };
}

function override(known: Rates | undefined, settings: ModelSettings): Rates[] {
  const { input = known?.input, output = known?.output } = settings;
  if (input === undefined || output === undefined) return [];
  const listed = settings.input === undefined ? known : undefined;
  const cached = settings.cached ?? listed?.cached ?? input;
  return [
    { above: known?.above ?? 0, input, cached, cacheWrite: listed?.cacheWrite ?? input * CACHE_WRITE_FACTOR, output },
  ];
}
