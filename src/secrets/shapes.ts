/**
 * Tokens that say what they are. A match stops a push, so there is no guessing by entropy. Every repeat is
 * bounded, which keeps a search linear and the regular expression's stack small.
 */
export const SHAPES: [kind: string, pattern: RegExp][] = [
  [
    "GitHub token",
    /ghs_\d{1,20}_[\w.-]{40,2000}(?<!\.)|gh[pousr]_[A-Za-z\d]{36,2000}|github_pat_[A-Za-z\d]{22}_\w{40,2000}/g,
  ],
  ["GitLab token", /glpat-[\w-]{20,2000}/g],
  ["Anthropic key", /sk-ant-[a-z]{2,8}\d\d-[\w-]{32,2000}/g],
  ["OpenAI key", /(?<![a-z]{2})sk-(?:proj|svcacct|admin)-[\w-]{40,2000}|sk-[A-Za-z\d]{20}T3BlbkFJ[A-Za-z\d]{20}/g],
  ["OpenRouter key", /sk-or-v1-[\da-f]{64}/g],
  ["Groq key", /gsk_[A-Za-z\d]{52}/g],
  ["xAI key", /xai-[A-Za-z\d]{80}/g],
  ["Google API key", /(?<![\w+/-])AIza[\w-]{35}(?![\w+/-])/g],
  ["Hugging Face token", /\bhf_[A-Za-z]{34}\b/g],
  ["AWS access key", /(?<![\w+/])(?:AKIA|ASIA)[A-Z\d]{16}(?![\w+/])/g],
  ["Slack token", /xox[abeprs]-\d{8,14}-[A-Za-z\d-]{20,2000}|xapp-\d-[A-Z\d]{8,14}-[A-Za-z\d-]{20,2000}/g],
  ["Stripe key", /[sr]k_live_[A-Za-z\d]{24,2000}/g],
  ["npm token", /npm_[A-Za-z\d]{36}\b/g],
  ["PyPI token", /pypi-AgE[\w-]{50,2000}/g],
  [
    "private key",
    /-----BEGIN [A-Z ]{0,12}PRIVATE KEY(?: BLOCK)?-----[\s\\rn+-]{0,40}[A-Za-z\d+/]{40}(?:[\s\w+/=\\-]{0,8000}?-----END [A-Z ]{1,30}-----|(?:[\s\\+]{0,40}[A-Za-z\d+/=]{16,2000}){0,200})/g,
  ],
];

/** What documentation writes where a token would go. A real key may hold a run of `A`, which is zero in base64. */
export const PLACEHOLDER = /([B-Za-z\d])\1{11}|[-_]A{20}|EXAMPLE|PLACEHOLDER|[-_](?:your|YOUR)[-_]/;
