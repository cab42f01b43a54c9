import type { Readable, Writable } from "node:stream";

const HEADER = 8;
const MAX_FRAME = 2 ** 29;
const NOTHING = Buffer.alloc(0);

/** A frame is two lengths, a JSON message and raw bytes. */
export function sendFrame(stream: Writable, message: object, bytes: Buffer = NOTHING): void {
  const json = Buffer.from(JSON.stringify(message));
  const header = Buffer.allocUnsafe(HEADER);
  header.writeUInt32BE(json.length, 0);
  header.writeUInt32BE(bytes.length, 4);
  stream.write(Buffer.concat([header, json, bytes]));
}

/** Destroys the stream when it carries anything but frames. */
export function receiveFrames<Message>(stream: Readable, receive: (message: Message, bytes: Buffer) => void): void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = HEADER;
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let rest = Buffer.concat(chunks);
    try {
      while (rest.length >= (needed = frameLength(rest))) {
        const split = HEADER + rest.readUInt32BE(0);
        receive(JSON.parse(rest.toString("utf8", HEADER, split)) as Message, rest.subarray(split, needed));
        rest = rest.subarray(needed);
      }
    } catch (error) {
      stream.destroy(error as Error);
    }
    chunks = [rest];
    held = rest.length;
  });
}

function frameLength(buffer: Buffer): number {
  const length = buffer.length < HEADER ? HEADER : HEADER + buffer.readUInt32BE(0) + buffer.readUInt32BE(4);
  if (length > MAX_FRAME) throw new Error(`A frame of ${length} bytes is too long.`);
  return length;
}
