import { tryOrUndefined } from "../errors.ts";
import { isRecord } from "../json.ts";

/** A parsed JSON object or TOML table. */
export type Table = Record<string, unknown>;

export function table(value: unknown): Table {
  return isRecord(value) ? value : {};
}

/** An absent file is empty. A broken one is undefined: the check that reads it will say why. */
export function parseWith(parse: (text: string) => unknown, text: string | undefined): Table | undefined {
  return text === undefined ? {} : tryOrUndefined(() => table(parse(text)));
}

export function parseJsonTable(text: string | undefined): Table | undefined {
  return parseWith(JSON.parse, text);
}

/** The value at a dotted path. */
export function valueAt(document: unknown, path: string): unknown {
  return path.split(".").reduce((value, key) => table(value)[key], document);
}

/** Loads each key once. */
export function once<T>(load: (key: string) => Promise<T>): (key: string) => Promise<T> {
  const loaded = new Map<string, Promise<T>>();
  return (key) => {
    const value = loaded.get(key) ?? load(key);
    loaded.set(key, value);
    return value;
  };
}
