import { statusOf } from "../forge/client.ts";
import { type Marker, readMarker, withMarker } from "../forge/marker.ts";
import { createOnce } from "./create-once.ts";
import type { Courier } from "./types.ts";

/** Makes the run's one comment say this, whether or not it exists yet. A run with no thread has none. */
export async function writeComment(courier: Courier, text: string, marker: Marker): Promise<void> {
  const { client, journal } = courier;
  const { thread } = journal.origin;
  if (thread === undefined) return;
  const body = withMarker(courier.redactor.redact(text), marker);
  const known = journal.commentId ?? (journal.commented ? await findComment(courier, thread) : undefined);
  if (known !== undefined) {
    try {
      await client.octokit.rest.issues.updateComment({ ...client.repo, comment_id: known, body });
      return;
    } catch (error) {
      // Somebody deleted it, and the result still has to be told.
      if (statusOf(error) !== 404) throw error;
    }
  }
  const create = async (): Promise<number> =>
    (await client.octokit.rest.issues.createComment({ ...client.repo, issue_number: thread, body })).data.id;
  const find = (): Promise<number | undefined> => findComment(courier, thread);
  courier.record({ commented: true, commentId: undefined });
  courier.record({ commentId: await createOnce({ create, find }, client.signal) });
}

async function findComment({ client, journal }: Courier, thread: number): Promise<number | undefined> {
  const comments = await client.list<{ id: number; body?: string }>(
    "GET /repos/{owner}/{repo}/issues/{issue_number}/comments",
    { issue_number: thread },
  );
  // The first, because anyone can copy a marker once it is there.
  return comments.find(({ body }) => readMarker(body)?.run === journal.run)?.id;
}
