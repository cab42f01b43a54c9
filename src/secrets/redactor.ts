import { formsOf, MIN_SECRET_LENGTH, PLACEHOLDER, SHAPES } from "./shapes.ts";

export interface Redactor {
  /** Whether the model may have seen a mask, which it could then copy into a file. */
  hasShownMask: boolean;
  /** Learns one more secret, such as a token that was fetched during the run. */
  add(secret: string): void;
  /** The values that count as secrets only because of a variable's name. */
  suspected(): string[];
  /** Stops masking one of those values. */
  dismiss(value: string): void;
  /** Masks the secrets that errand holds, in plain, base64 and URL forms, and well-known token shapes. */
  redact(text: string): string;
  /** For the model. Masks only the secrets that errand holds: it must see a fixture's fake token as it is to edit it. */
  redactHeld(text: string): string;
  /** Masks only these matches of `find`. */
  redactOnly(text: string, matches: Set<string>): string;
  /** Names each secret in the text by kind, with the matched text so that callers can tell new from old. */
  find(text: string): { kind: string; match: string }[];
}

interface Span {
  kind: string;
  start: number;
  end: number;
}

export const MASK = "[redacted]";
const HELD = "credential of this job";

/** Line breaks inside base64 as `base64` and `openssl` wrap it: in plain text, in a patch, and in JSON. */
const WRAPS = [/\r?\n(?<=[\w+/]{60}\r?\n) */g, /\r?\n(?<=[\w+/]{60}\r?\n)[+-] */g, /\\n(?<=[\w+/]{60}\\n)/g];

/** `suspected` values are masked like `secrets`, until `dismiss` is called for them. */
export function createRedactor(secrets: (string | undefined)[], suspected: string[] = []): Redactor {
  const forms = new Set<string>();
  const certain = new Set<string>();
  const uncertain = new Set(suspected.map((value) => value.trim()).filter((value) => formsOf(value).length > 0));
  const learn = (value: string): void => formsOf(value).forEach((form) => forms.add(form));
  const add = (secret = ""): void => {
    certain.add(secret);
    uncertain.delete(secret.trim());
    learn(secret);
  };
  uncertain.forEach(learn);
  secrets.forEach(add);
  const held = (text: string): Span[] =>
    forms.size === 0 ? [] : [...occurrences(text, forms), ...WRAPS.flatMap((wrap) => wrapped(text, wrap, forms))];
  const real = (text: string): Span[] =>
    joined([...held(text), ...shaped(text).filter(({ start, end }) => !PLACEHOLDER.test(text.slice(start, end)))]);
  const redactor: Redactor = {
    hasShownMask: false,
    add,
    suspected: () => [...uncertain],
    dismiss(value) {
      uncertain.delete(value);
      forms.clear();
      [...certain, ...uncertain].forEach(learn);
    },
    // Most strings of an event are names and ids.
    redact: (text) => (text.length < MIN_SECRET_LENGTH ? text : mask(text, [...held(text), ...shaped(text)])),
    redactHeld(text) {
      const spans = held(text);
      redactor.hasShownMask ||= spans.length > 0;
      return mask(text, spans);
    },
    redactOnly: (text, matches) =>
      mask(
        text,
        real(text).filter(({ start, end }) => matches.has(text.slice(start, end))),
      ),
    find: (text) => real(text).map(({ kind, start, end }) => ({ kind, match: text.slice(start, end) })),
  };
  return redactor;
}

function occurrences(text: string, forms: Set<string>): Span[] {
  const spans: Span[] = [];
  for (const form of forms) {
    for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
      spans.push({ kind: HELD, start, end: start + form.length });
    }
  }
  return spans;
}

/** Searches the text with its wrapped lines joined, and gives places in the text as it is. */
function wrapped(text: string, wrap: RegExp, forms: Set<string>): Span[] {
  const cuts: { at: number; removed: number }[] = [];
  let removed = 0;
  const unwrapped = text.replace(wrap, (gap: string, at: number) => {
    cuts.push({ at: at - removed, removed: (removed += gap.length) });
    return "";
  });
  if (cuts.length === 0) return [];
  let passed = 0;
  const original = (place: number): number => {
    while ((cuts[passed]?.at ?? Infinity) <= place) passed++;
    return place + (cuts[passed - 1]?.removed ?? 0);
  };
  return joined(occurrences(unwrapped, forms)).map(({ kind, start, end }) => ({
    kind,
    start: original(start),
    end: original(end - 1) + 1,
  }));
}

function shaped(text: string): Span[] {
  // matchAll copies its pattern, which on a short text costs more than the search.
  return SHAPES.filter(([, pattern]) => text.search(pattern) >= 0).flatMap(([kind, pattern]) =>
    Array.from(text.matchAll(pattern), ({ index, 0: match }) => ({ kind, start: index, end: index + match.length })),
  );
}

/** In order, with overlapping spans made one, so that masking one secret never uncovers the rest of another. */
function joined(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else result.push(span);
  }
  return result;
}

function mask(text: string, spans: Span[]): string {
  let result = "";
  let done = 0;
  for (const { start, end } of joined(spans)) {
    // Line by line, keeping each line's diff marker, so that a masked patch still applies.
    const masked = text.slice(start, end).replace(/(\n(?:[+ ]|-(?!----[A-Z]))?|^)[^\r\n]+/g, `$1${MASK}`);
    result += text.slice(done, start) + masked;
    done = end;
  }
  return result + text.slice(done);
}
