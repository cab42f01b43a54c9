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
