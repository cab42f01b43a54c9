import { toJson } from "./json.ts";

const MOST_BYTES_PER_CHARACTER = 3;
const buffers = new WeakMap<object, Buffer>();

interface Parts {
  fixed: object;
  historyKey: string;
  /** The JSON of each item. */
  history: string[];
  varying: object;
}

/**
 * The history comes after all that is fixed and before all that varies, so a request starts with the one before it.
 * The requests of one `conversation` follow each other, and share a buffer: the SDK holds on to each body until a
 * full garbage collection, which at 300 steps doubled the process's memory.
 */
export function toBody(conversation: object, { fixed, historyKey, history, varying }: Parts): Buffer {
  const head = `${toJson(fixed).slice(0, -1)},"${historyKey}":[`;
  const tail = `],${toJson(varying).slice(1)}`;
  const room =
    MOST_BYTES_PER_CHARACTER * history.reduce((sum, item) => sum + item.length + 1, head.length + tail.length);
  let buffer = buffers.get(conversation);
  if (!buffer || buffer.length < room) buffers.set(conversation, (buffer = Buffer.allocUnsafeSlow(2 * room)));
  let end = buffer.write(head);
  for (const [index, item] of history.entries()) {
    if (index > 0) end += buffer.write(",", end);
    end += buffer.write(item, end);
  }
  return buffer.subarray(0, end + buffer.write(tail, end));
}
