/** Anything shorter turns up in ordinary text by chance. */
export const SHORTEST = 8;

/** What people pass to local model servers, which want a key and ignore it. */
const STAND_IN =
  /^(not[-_ ]?(needed|required|used)|(sk-)?no-key(-required)?|lm-studio|placeholder|anything|password)$/i;

/** The ways that a secret is written when a program prints or sends it. */
export function formsOf(secret: string): string[] {
  const value = secret.trim();
  if (value.length < SHORTEST || STAND_IN.test(value)) return [];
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
