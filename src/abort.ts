/** Stops waiting for work that takes no signal, and rejects with the signal's reason. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** On Node 20, an `AbortSignal.timeout` that only `AbortSignal.any` holds may be collected before it fires. */
export function timeLimit(ms: number): AbortSignal {
  const limit = new AbortController();
  setTimeout(() => limit.abort(new Error(`no answer within ${ms / 1000} seconds`)), ms).unref();
  return limit.signal;
}

/** As `unlessAborted`, and also rejects when the work takes longer than `ms`. */
export function within<T>(work: Promise<T>, ms: number, signal?: AbortSignal): Promise<T> {
  const lapse = new AbortController();
  const timer = setTimeout(() => lapse.abort(new Error(`it did not answer within ${ms / 1000} s`)), ms);
  return unlessAborted(signal ? unlessAborted(work, signal) : work, lapse.signal).finally(() => clearTimeout(timer));
}
