import { execFileSync } from "node:child_process";
import { constants, lstatSync, mkdirSync, mkdtempSync, openSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { join } from "node:path";

const BATCH = 4;
/** Every pipe reads into this, so that memory stays flat however much commands print. */
const SHARED = Buffer.allocUnsafe(2 ** 16);

/** Real pipes for commands to print into. Node's own are sockets, on which `echo > /dev/stderr` fails. */
export class Pipes {
  readonly #folder: string;
  #idle: string[] = [];

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The caller closes `descriptor`, the end to write to. `receive` must copy what it keeps. */
  open(receive: (chunk: Buffer) => void): { descriptor: number; drained: Promise<void> } {
    const path = this.#take();
    const onread: OnReadOpts = {
      buffer: SHARED,
      callback(length) {
        receive(SHARED.subarray(0, length));
        return true;
      },
    };
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const descriptor = openSync(path, constants.O_WRONLY);
    const reader = new Socket({ fd, readable: true, writable: false, onread } as SocketConstructorOpts);
    const drained = new Promise<void>((resolve) => {
      reader.on("error", () => {});
      reader.on("close", () => {
        this.#idle.push(path);
        resolve();
      });
    });
    reader.resume();
    return { descriptor, drained };
  }

  #take(): string {
    const path = this.#idle.pop();
    if (path && lstatSync(path, { throwIfNoEntry: false })?.isFIFO()) return path;
    mkdirSync(this.#folder, { recursive: true });
    const batch = mkdtempSync(join(this.#folder, "pipes-"));
    this.#idle = Array.from({ length: BATCH }, (_, index) => join(batch, String(index)));
    execFileSync("mkfifo", this.#idle, { stdio: "ignore" });
    return this.#take();
  }
}
