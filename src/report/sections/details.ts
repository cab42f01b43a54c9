import type { Result } from "../../run/types.ts";
import { blocks, bullets, firstFew, type Room } from "../markdown/layout.ts";
import { code } from "../markdown/literal.ts";
import { sentence } from "../markdown/prose.ts";
import type { Delivery } from "../types.ts";
import { evidence } from "./evidence.ts";
import { files } from "./files.ts";
import { refusals } from "./refusals.ts";

/** errand's own findings, which read the same in the comment and in the pull request. */
export function details(outcome: Result, delivery: Delivery, room: Room): string {
  const notices = [...new Set(outcome.notices)];
  const phrase = delivery.phrase ?? "/errand";
  const proof = evidence(outcome, room);
  return blocks(
    proof && blocks("**Evidence**", proof),
    files(outcome.change, room),
    refusals(outcome.refusals, delivery.mode === "pr" ? phrase : undefined, room),
    notices.length > 0 && blocks("**Notices**", bullets(firstFew(notices, 16 * room, sentence))),
    delivery.pullRequest &&
      outcome.conclusion === "partial" &&
      `Comment ${code(`${phrase} continue`)} to go on from here.`,
  );
}
