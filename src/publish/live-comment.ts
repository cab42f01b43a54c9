import { setTimeout as sleep } from "node:timers/promises";
import { SetupError, messageOf } from "../errors.ts";
import { createProgress } from "../report/progress.ts";
import type { RunEvent } from "../run/types.ts";
import { withMarker } from "../forge/marker.ts";
import type { GitHubClient } from "../forge/types.ts";
import { writeComment } from "./comment.ts";
import { isRefusal } from "./create-once.ts";
import { workingMarker } from "./run-marker.ts";
import type { Courier } from "./types.ts";

const EDIT_EVERY_MS = 10_000;

/** The run's comment while the work goes on. */
export interface LiveComment {
  /** Posts it. Rejects with a SetupError when the token may not comment. */
  open(): Promise<void>;
  add(event: RunEvent): void;
  /** Settles once no edit is on its way that could land after the final one, or else after `patienceMs`. */
  close(patienceMs: number): Promise<void>;
}

/** `connect` gives a client whose requests and waits end with that signal. */
export function createLiveComment(
  { journal, record, redactor }: Omit<Courier, "client">,
  connect: (signal: AbortSignal) => GitHubClient,
): LiveComment {
  const progress = createProgress();
  const closed = new AbortController();
  const abandoned = new AbortController();
  const client = connect(abandoned.signal);
  const render = (): string => progress.render(client.context.runUrl);
  let editing: Promise<void> = Promise.resolve();

  async function keepUp(shown: string): Promise<void> {
    const { commentId } = journal;
    if (commentId === undefined) return;
    while (await sleep(EDIT_EVERY_MS, true, { signal: closed.signal }).catch(() => false)) {
      const text = render();
      if (text === shown) continue;
      const body = withMarker(redactor.redact(text), workingMarker(journal));
      const request = { retries: 0 };
      // A failed edit is not worth a word: the next one makes up for it.
      shown = await client.octokit.rest.issues
        .updateComment({ ...client.repo, comment_id: commentId, body, request })
        .then(
          () => text,
          () => shown,
        );
    }
  }

  return {
    async open() {
      const text = render();
      const posted = writeComment({ client, journal, record, redactor }, text, workingMarker(journal));
      editing = posted.then(
        () => keepUp(text),
        () => {},
      );
      await posted.catch((error: unknown) => {
        if (!isRefusal(error)) throw error;
        throw new SetupError(
          `The token may not comment on #${journal.origin.thread}. Add "issues: write" and "pull-requests: write" to the workflow's "permissions". (${messageOf(error)})`,
        );
      });
    },
    add: (event) => progress.add(event),
    async close(patienceMs) {
      closed.abort();
      await Promise.race([editing, sleep(patienceMs, undefined, { ref: false })]);
      abandoned.abort();
    },
  };
}
