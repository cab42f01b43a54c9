import type { Answer } from "../../policy/types.ts";

/** `prose` is the model's Markdown; `plain` and `code` are shown as they are. */
export interface Block {
  kind: "prose" | "plain" | "code";
  text: string;
  language?: string;
}

export interface Button {
  label: string;
  answer: Answer;
  /** Comes back with a press. */
  data: string;
}

/** Receives a platform's messages and button presses. Ids are the platform's own. */
export interface Listener {
  onMessage(chat: string, user: string, text: string): void;
  /** Returns a short reply for the person who pressed. */
  onPress(chat: string, user: string, data: string): string;
}

/** All that differs between platforms. Each method waits out the platform's rate limits. */
export interface Transport {
  /** The most UTF-16 code units in one message. */
  limit: number;
  /** Makes text harmless on this platform. It is applied before splitting, since it may lengthen the text. */
  escape(block: Block): string;
  /** Resolves when the bot is signed in. `stopped` rejects if the platform later disconnects it for good. */
  start(listener: Listener): Promise<{ name: string; stopped: Promise<void> }>;
  /** Returns the message's id. */
  send(chat: string, blocks: Block[], buttons?: Button[]): Promise<string>;
  sendFile(chat: string, name: string, bytes: Buffer): Promise<void>;
  removeButtons(chat: string, message: string): Promise<void>;
  stop(): Promise<void>;
}
