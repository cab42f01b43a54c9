import { SetupError } from "../../errors.ts";

/** A request that cannot be met, in words for whoever made it. The server maps `kind` to a status. */
export class Refusal extends SetupError {
  readonly kind: "invalid" | "unknown" | "conflict" | "too_large" | "too_many";

  constructor(kind: Refusal["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}
