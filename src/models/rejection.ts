/** An error that arrived inside a response whose status was a success. It has the shape of the SDKs' own errors. */
export class Rejection extends Error {
  readonly error: unknown;
  readonly status: number | undefined;

  constructor(error: unknown, status?: number) {
    super("The provider reported an error.");
    this.error = error;
    this.status = status;
  }
}
