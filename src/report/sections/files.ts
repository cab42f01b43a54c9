import type { ChangedFile } from "../../git/types.ts";
import type { Change } from "../../run/types.ts";
import { formatCounted } from "../format.ts";
import { blocks, bullets, firstFew, folded, type Room } from "../markdown/layout.ts";
import { code } from "../markdown/literal.ts";
import { describeLines } from "../wording.ts";

const FOLD_ABOVE = 8;

/** The files that changed, and the protected ones that were left out. */
export function files(change: Change | undefined, room: Room): string {
  if (!change) return "";
  const count = change.files.length;
  const [changed, lines] = [`${formatCounted(count, "file")} changed`, describeLines(change.files)];
  const list = bullets(firstFew(change.files, 200 * room, describeFile));
  return blocks(
    count > FOLD_ABOVE && folded(`<b>${changed}</b> ${lines}`, list),
    count > 0 && count <= FOLD_ABOVE && blocks(`**${changed}**${count > 1 ? ` ${lines}` : ""}`, list),
    change.leftOut.length > 0 &&
      `🔒 **Protected, so left out of the change:** ${firstFew(change.leftOut, 20 * room, code).join(", ")}`,
  );
}

function describeFile(file: ChangedFile): string {
  const name = file.from === undefined ? code(file.path) : `${code(file.from)} → ${code(file.path)}`;
  const status = { added: " (new)", deleted: " (deleted)", modified: "", renamed: "" }[file.status];
  return `${name}${file.added === 0 && file.removed === 0 ? "" : ` ${describeLines([file])}`}${status}`;
}
