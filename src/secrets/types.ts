export interface Redactor {
  /** Learns one more secret, such as a token that was fetched during the run. */
  add(secret: string): void;
  /** Masks the secrets that errand holds, in plain, base64 and URL forms, and well-known token shapes. */
  redact(text: string): string;
  /** Masks only the secrets that errand holds: the model must see a fixture's fake token as it is to edit it. */
  redactHeld(text: string): string;
  /** Names each secret in the text by kind, with the matched text so that callers can tell new from old. */
  find(text: string): { kind: string; match: string }[];
}
