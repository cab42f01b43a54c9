import { SetupError } from "../errors.ts";
import { quote } from "./suggest.ts";

/** Reads one kind of value as people write it. */
export interface Quantity<T> {
  /** Completes "must be ...". */
  expected: string;
  read(text: string): T | undefined;
}

const UNITS: [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];

/** The longest that a job can last, and well within what a timer can hold. */
const LONGEST = 5 * 86_400_000;

/** In milliseconds. A bare number is refused: it could be seconds or minutes. */
export const duration: Quantity<number> = {
  expected: "a duration with its unit, such as 90s, 5 min or 1h30m, of at most 5 days",
  read(text) {
    let total = 0;
    const rest = text.toLowerCase().replace(/(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)\s*/gy, (_, amount, unit) => {
      total += Number(amount) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
      return "";
    });
    return rest === "" && total >= 1 && total <= LONGEST ? Math.round(total) : undefined;
  },
};

export const price: Quantity<number> = {
  expected: "an amount of US dollars, such as 5 or 0.25",
  read: (text) => decimal(text.replace(/^(US)?\$\s?|^USD\s?|\s?(USD|\$)$/i, "")),
};

export const budget: Quantity<number> = {
  expected: "an amount of US dollars above 0, such as 5 or 0.25",
  read: (text) => price.read(text) || undefined,
};

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): Quantity<number> {
  return {
    expected: `a whole number${max < Number.MAX_SAFE_INTEGER ? ` from ${min} to ${max}` : `, ${min} or more`}`,
    read(text) {
      // 1.000 is a thousand in half of the world.
      if (/^\d+\.000$/.test(text)) return undefined;
      const value = decimal(text.replace(/\s?k$/i, "e3").replace(/\s?M$/, "e6"));
      return value !== undefined && Number.isInteger(value) && value >= min && value <= max ? value : undefined;
    },
  };
}

export const yesOrNo: Quantity<boolean> = {
  expected: "true or false",
  read: (text) => (/^(true|yes|on)$/i.test(text) ? true : /^(false|no|off)$/i.test(text) ? false : undefined),
};

function decimal(text: string): number | undefined {
  const plain = /^[1-9]\d{0,2}([,_\s]\d{3})+(\.\d+)?$/.test(text) ? text.replace(/[,_\s]/g, "") : text;
  return /^\+?(\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,2})?$/i.test(plain) ? Number(plain) : undefined;
}

/** Reads an input or a flag. `source` names it in the error. */
export function readQuantity<T>(source: string, text: string, { expected, read }: Quantity<T>): T {
  const value = read(text.trim());
  if (value === undefined) throw new SetupError(`${source} must be ${expected}, but is ${quote(text)}.`);
  return value;
}
