/**
 * Tokens with a recognisable format. A match stops a push, so there is no guessing by entropy. Every repeat is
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

const CREDENTIAL =
  /(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(API|PRIVATE)_?KEY|CREDENTIALS?)(_|$)|(^|_)(KEY|PAT|PASS|AUTH)$/i;
const ABOUT_ONE =
  /_(URL|URI|FILE|PATH|DIR|SOCK|ID|NAME|TYPE|HOST|USER|USERNAME|REGION|ENDPOINT|METHOD|MODE)$|PUBLIC|(CACHE|CONFIG)_KEY/i;
/** `POSTGRES_PASSWORD=postgres` must not mask that word everywhere, or stop a change that holds it. */
const ORDINARY = /^([A-Za-z][a-z]{0,11}([-_][a-z]{1,8})?|\d{1,10}|(\/[a-z_.-][\w.-]*){2,})$/;
const CROSSED_OUT = /x{12}/i;

/** The values of variables that are named like credentials, and the passwords in URLs. */
export function secretsIn(env: Record<string, string | undefined>): string[] {
  return Object.entries(env)
    .flatMap(([name, value = ""]) => [
      CREDENTIAL.test(name) && !ABOUT_ONE.test(name) ? value : "",
      /^[a-z][a-z\d+.-]*:\/\/[^/:@\s]*:([^/\s]+)@/i.exec(value)?.[1] ?? "",
    ])
    .filter((value) => value !== "" && !ORDINARY.test(value) && !CROSSED_OUT.test(value));
}

/** Anything shorter turns up in ordinary text by chance. */
export const MIN_SECRET_LENGTH = 8;

/** What people pass to local model servers, which want a key and ignore it. */
const STAND_IN =
  /^(not[-_ ]?(needed|required|used)|(sk-)?no-key(-required)?|lm-studio|placeholder|anything|password)$/i;

/** The ways that a secret is written when a program prints or sends it. */
export function formsOf(secret: string): string[] {
  const value = secret.trim();
  if (value.length < MIN_SECRET_LENGTH || STAND_IN.test(value)) return [];
  const bytes = Buffer.from(value);
  const json = JSON.stringify(value).slice(1, -1);
  const url = [encodeURIComponent(bytes.toString()), new URLSearchParams({ v: value }).toString().slice(2)];
  const base64 = [0, 1, 2].map((offset) => base64Within(bytes, offset));
  const hex = bytes.toString("hex");
  // One line of a key file is a leak too.
  const lines = value.includes("\n") ? (value.match(/[\w+/=-]{40,}/g) ?? []) : [];
  return [
    value,
    // Files are searched a byte at a time.
    bytes.toString("latin1"),
    json,
    json.replaceAll("/", "\\/"),
    ...url,
    ...url.map((form) => form.replace(/%../g, (escape) => escape.toLowerCase())),
    ...url.map((form) => form.replaceAll("%2F", "/")),
    ...base64,
    ...base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_")),
    ...base64.map(encodeURIComponent),
    hex,
    hex.toUpperCase(),
    ...lines,
  ];
}

/** The characters that these bytes alone decide, when they start `offset` bytes into a group of three. */
function base64Within(bytes: Buffer, offset: number): string {
  const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
  return encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
}
