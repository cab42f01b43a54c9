// What each recording holds, written down from the raw file and not from errand's output (model-labelled).
// `usage` is [input, cached, output]. A call is [name, arguments]; `broken` lists calls that must not run.

const FLORENCE = [["weather", { location: "Florence, Italy" }]];
const SAN_FRANCISCO = [["weather", { location: "San Francisco" }]];
const BERLIN = [["weather", { latitude: "52.5200", longitude: "13.4050" }]];
const SUMS = ["add", "multiply"].map((name) => [name, { a: 2, b: 3 }]);
const LABELS = ["lookup_harbor_label", "lookup_orchard_label"].map((name) => [name, {}]);
const cut = (name) => ({ broken: [name], finish: "length" });

export const RECORDED_REPLIES = {
  "chat/alibaba--tool-call": { calls: SAN_FRANCISCO, usage: [295, 0, 22] },
  "chat/anthropic-compat--tool-call": { text: "Reading it.", calls: [["read_file", { path: "a.txt" }]] },
  "chat/avian--kimi-tool-calls": {
    text: " I'll add and multiply 2 and 3 for you at the same time.   ",
    calls: SUMS,
    usage: [154, 128, 131],
    cost: 0.0003287,
  },
  "chat/azure--grok-tool-no-args": { calls: [["best_language_to_learn", {}]], usage: [205, 159, 18] },
  "chat/azure--model-router-text": { text: "Capital of Denmark.", usage: [15, 0, 78] },
  "chat/azure--tool-call": { calls: FLORENCE, usage: [145, 0, 154] },
  "chat/copilot--parallel-tool-calls": { calls: LABELS, usage: [157, 0, 46] },
  "chat/deepseek--length-empty-arguments": { ...cut("file_report"), usage: [355, 256, 16] },
  "chat/deepseek--length-second-call-cut": {
    calls: [["page_oncall", { team: "platform" }]],
    ...cut("file_report"),
    usage: [434, 384, 56],
  },
  "chat/deepseek--reasoning-tool-call": { calls: SAN_FRANCISCO, usage: [339, 320, 83] },
  "chat/deepseek--tool-call": { calls: BERLIN, usage: [348, 0, 65] },
  "chat/groq--error-tool-use-failed": { error: "retry" },
  "chat/groq--kimi-tool-calls": {
    text: "I'll perform both addition and multiplication on the numbers 2 and 3 for you.",
    calls: SUMS,
    usage: [201, 0, 58],
  },
  "chat/groq--parallel-tool-calls": { calls: LABELS, usage: [359, 0, 35] },
  "chat/groq--tool-call": { calls: [["weather", {}]], usage: [210, 0, 15] },
  "chat/huggingface--kimi-tool-calls": {
    text: "I'll add and multiply the numbers 2 and 3 for you.",
    calls: SUMS,
    usage: [201, 0, 55],
  },
  // The cached count is in `timings.cache_n`.
  "chat/llamacpp--gpt-oss-tool-call": { calls: FLORENCE, usage: [139, 138, 41] },
  "chat/llamacpp--length-mid-arguments": { ...cut("record"), usage: [165, 164, 20] },
  "chat/mistral--incremental-tool-call": {
    calls: [["webSearchTool", { query: "current Berlin weather" }]],
    usage: [171, 128, 14],
  },
  "chat/mistral--length-mid-arguments": { ...cut("file_report"), usage: [125, 0, 4] },
  "chat/mistral--parallel-tool-calls": { calls: LABELS, usage: [213, 0, 16] },
  "chat/mistral--reasoning-content-array": { text: "2 + 2 = 4", usage: [10, 0, 46] },
  "chat/mistral--tool-call": { calls: BERLIN, usage: [159, 128, 28] },
  "chat/ollama--qwen3-reasoning-tool-call": { calls: BERLIN, usage: [195, 0, 140] },
  "chat/ollama-cloud--tool-call": { calls: BERLIN, usage: [169, 0, 55] },
  "chat/openai--cache-read": { finish: "length", usage: [1795, 1792, 16] },
  "chat/openai--length-mid-arguments": { ...cut("add"), usage: [80, 0, 16] },
  "chat/openai--parallel-tool-calls": { calls: SUMS, usage: [106, 0, 50] },
  "chat/openai--text-after-tool": { text: "The capital of the UK is London.", usage: [78, 0, 9] },
  "chat/openai--tool-call": { calls: [["weather", { location: "Florence,Italy" }]], usage: [61, 0, 16] },
  "chat/openrouter--cache-usage": { text: "Hello!", usage: [254, 0, 5], cost: 0.000837 },
  "chat/openrouter--claude-parallel-tool-calls": { calls: SUMS, usage: [685, 0, 120], cost: 0.001285 },
  // Its error, "Token limit reached", follows the finish reason `length` and says the same.
  "chat/openrouter--error-mid-stream": { finish: "length", usage: [43, 0, 10], cost: 0 },
  "chat/openrouter--gemini-tool-calls": { calls: SUMS, usage: [157, 0, 32], cost: 0.00008725 },
  "chat/openrouter--length-mid-arguments": { ...cut("file_report"), usage: [101, 0, 16], cost: 0.00002475 },
  "chat/openrouter--signed-reasoning-tool-call": {
    calls: [["reasoning_weather", { city: "Berlin" }]],
    usage: [626, 0, 106],
    cost: 0.001156,
  },
  "chat/snowflake--text": { text: "4", usage: [22, 0, 5] },
  // 10 of completion and 37 of reasoning: Google's own total in the same chunk is 104.
  "chat/vercel-gateway--gemini-tool-calls": { calls: SUMS, usage: [57, 0, 47], cost: 0.0001346 },
  // 68 of completion and 136 of reasoning, in a total of 636.
  "chat/xai--parallel-tool-calls": { calls: SUMS, usage: [432, 153, 204], cost: 0.00016545 },
  "chat/zai--parallel-tool-calls": {
    text: "I'll both add and multiply the numbers 2 and 3 for you.",
    calls: SUMS,
    usage: [275, 43, 112],
  },

  "messages/anthropic--cache-read": { text: "cache probe ready", usage: [5346, 5343, 6] },
  "messages/anthropic--haiku-tool-call": { calls: BERLIN, usage: [633, 0, 75] },
  "messages/anthropic--input-tokens-in-delta": { text: "pong", usage: [61, 0, 2] },
  "messages/anthropic--max-tokens-text": { text: "# The Ocean: Earth's Vast", finish: "length", usage: [31, 0, 8] },
  "messages/anthropic--max-tokens-thinking": {
    text: Array.from({ length: 499 }, (_, index) => index + 1).join("\n"),
    finish: "length",
    usage: [61, 0, 1025],
  },
  "messages/anthropic--parallel-tool-calls": {
    text: "I'll add and multiply the numbers 2 and 3 for you.",
    calls: SUMS,
    usage: [502, 0, 137],
  },
  "messages/anthropic--redacted-thinking": { text: "OK", usage: [100, 0, 13] },
  "messages/anthropic--server-tool-then-tool-call": {
    text: "Let me search for a tool that can provide current exchange rate information.\n\nI found the right tool! Let me fetch the current USD to EUR exchange rate for you.",
    calls: [["get_exchange_rate", { from_currency: "USD", to_currency: "EUR" }]],
    usage: [1591, 0, 175],
  },
  "messages/anthropic--text-then-tool-call": {
    text: "I'll invoke the JSON response tool.",
    calls: [["json", { elements: [{ location: "San Francisco", temperature: 58, condition: "sunny" }] }]],
    usage: [849, 0, 47],
  },
  "messages/anthropic--text": {
    text: "Hello! I'm doing well, thank you for asking. How are you doing today? Is there anything I can help you with?",
    usage: [12, 0, 30],
  },
  "messages/anthropic--thinking-text": { text: "925 ÷ 5 = 185", usage: [69, 0, 53] },
  "messages/anthropic--thinking-tool-call": { calls: FLORENCE, usage: [424, 0, 119] },
  "messages/anthropic--tool-no-args": {
    text: "I'll update the issue list for you.",
    calls: [["updateIssueList", {}]],
    usage: [565, 0, 48],
  },

  "responses/azure--tool-call": { calls: FLORENCE, usage: [63, 0, 101] },
  "responses/bedrock--tool-call-turn1": { calls: [["first_tool", {}]], usage: [88, 0, 14] },
  "responses/bedrock--tool-call-turn2": { calls: [["second_tool", {}]], usage: [115, 0, 30] },
  "responses/chatgpt-codex--parallel-tool-calls": { calls: LABELS, usage: [160, 0, 49] },
  "responses/copilot--rotating-item-ids": {
    text: "There are **3** letter **“r”**s in **“strawberry.”**\n\nBreakdown: **s t r a w b e r r y**  \nYou can see **r** at positions **3, 8, and 9**.",
    usage: [19, 0, 105],
  },
  "responses/deepseek--tool-call": { calls: [["get_temperature", { city: "Tokyo" }]], usage: [366, 256, 59] },
  "responses/lmstudio--tool-call": {
    text: "I'll get the current weather information for San Francisco for you.",
    calls: SAN_FRANCISCO,
    usage: [182, 2, 61],
  },
  // A built-in tool that errand does not offer.
  "responses/openai--apply-patch-call": { broken: ["apply_patch"], usage: [642, 0, 67] },
  "responses/openai--cache-read": { text: "ACK-1", usage: [1568, 1299, 36] },
  "responses/openai--commentary-phase-tool-call": {
    text: "I’ll check the capital lookup tool for “PotatoLand.”",
    calls: [["get_capital", { country: "PotatoLand" }]],
    usage: [63, 0, 69],
  },
  "responses/openai--error-quota": { error: "stop" },
  "responses/openai--gpt5-nano-reasoning-tool-call": { calls: BERLIN, usage: [87, 0, 339] },
  "responses/openai--incomplete-max-output-tokens": { finish: "length", usage: [20, 0, 32] },
  "responses/openai--incomplete-mid-tool-call": { ...cut("add"), usage: [83, 0, 16] },
  "responses/openai--parallel-tool-calls": { calls: SUMS, usage: [104, 0, 51] },
  "responses/openai--tool-call": { calls: FLORENCE, usage: [58, 0, 17] },
  "responses/xai--parallel-tool-calls": { calls: LABELS, usage: [352, 320, 267], cost: 0.0007715 },
  "responses/xai--tool-call": { calls: BERLIN, usage: [340, 320, 105], cost: 0.0003515 },
};

/** A stop names the input to fix; an overflow gives the window when the body states it. */
export const RECORDED_ERRORS = {
  "anthropic--auth": ["stop", '"api_key"'],
  "anthropic--context-overflow": ["compact", 200000],
  "anthropic--unknown-model": ["stop", 'Check "model"'],
  "anthropic--unsupported-effort": ["stop", '"effort"'],
  "azure--auth": ["stop", '"api_key"'],
  "azure--rate-limit": ["retry"],
  "deepseek--auth": ["stop", '"api_key"'],
  "deepseek--context-overflow": ["compact", 1048565],
  "deepseek--interleaved-calls": ["stop", '"model"'],
  "deepseek--tool-choice-with-thinking": ["stop", '"model"'],
  "groq--auth": ["stop", '"api_key"'],
  "groq--tool-use-failed": ["retry"],
  "llamacpp--context-overflow": ["compact", 512],
  "llamacpp--tools-unsupported-as-500": ["stop", "Start the server with tool calling on"],
  "mistral--auth": ["stop", '"api_key"'],
  "ollama-cloud--auth": ["stop", '"api_key"'],
  "ollama-cloud--context-overflow": ["compact"],
  "openai--auth": ["stop", '"api_key"'],
  "openai--context-overflow": ["compact"],
  "openai--reasoning-item-without-follower": ["compact"],
  "openai--system-role-unsupported": ["stop", '"model"'],
  "openai--unknown-model": ["stop", 'Check "model"'],
  "openrouter--auth": ["stop", '"api_key"'],
  "openrouter--context-overflow": ["compact", 200000],
  "openrouter--rate-limit": ["retry"],
  "openrouter--unknown-model": ["stop", 'Check "model"'],
  "perplexity--context-overflow": ["compact"],
  "xai--auth-as-400": ["stop", '"api_key"'],
  "xai--unknown-model": ["stop", 'Check "model"'],
};
