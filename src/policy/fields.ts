// The kinds of value that a policy holds. Every scalar arrives as text, and each message completes "KEY ...".
import * as z from "zod/mini";
import type { Quantity } from "./quantities.ts";
import { quote, suggest } from "./suggest.ts";

type Field<T> = z.ZodMiniType<T>;

/** An optional key, with the sentence that editors and the manual show for it. */
export function key<T>(field: Field<T>, description: string): z.ZodMiniOptional<Field<T>> {
  return z.optional(field).check(z.describe(description));
}

/** The message for unknown keys is the list of the known ones, from which each gets its own suggestion. */
export function section<Shape extends z.core.$ZodLooseShape>(shape: Shape): z.ZodMiniObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(shape).join(" ") : undefined),
  });
}

export function quantity<T>({ expected, read }: Quantity<T>, type: Field<unknown> = z.number()): Field<T> {
  const error = (issue: { input?: unknown }): string => `must be ${expected}, but is ${describeValue(issue.input)}.`;
  return z.pipe(
    z.union([type, z.string()], { error }),
    z.transform((input, context) => {
      const written = String(input).trim();
      const value = written.length > 100 ? undefined : read(written);
      if (value === undefined) context.issues.push({ code: "custom", input, message: error({ input }) });
      return value as T;
    }),
  );
}

export function choice<const T extends string>(choices: T[]): Field<T> {
  const error = ({ input }: { input?: unknown }): string =>
    `cannot be ${describeValue(input)}. ${suggest(typeof input === "string" ? input : "", choices)}`;
  return z.pipe(
    z.transform((input) => (typeof input === "string" ? input.trim().toLowerCase() : input)),
    z.enum(choices, { error }),
  ) as Field<T>;
}

/** `fault` says what is wrong with a value, if anything is; `tidy` gives its usual spelling first. */
export function text(
  fault: (value: string) => string | undefined = () => undefined,
  tidy: (value: string) => string = (value) => value,
): Field<string> {
  return z.pipe(
    z.string(),
    z.transform((input, context) => {
      const value = tidy(input.trim());
      const problem = /^[“”‘’„]/.test(value) ? "Its curly quotes are not YAML's: use straight ones." : fault(value);
      if (value === "") context.issues.push({ code: "custom", input, message: "is empty." });
      else if (problem)
        context.issues.push({ code: "custom", input, message: `cannot be ${quote(input)}. ${problem}` });
      return value;
    }),
  );
}

/** A list, or one string that `split` makes a list of. */
export function list<T>(item: Field<T>, split: (value: string) => string[] = (value) => [value]): Field<T[]> {
  const items = z.array(item);
  const field = z.pipe(
    z.transform((input, context) => {
      if (typeof input !== "string") return input;
      const message = `must be a list, but is ${quote(input)}. Write [] for none.`;
      if (/^(none|no|off|false)$/i.test(input)) context.issues.push({ code: "custom", input, message });
      return split(input).filter((part) => part.trim() !== "");
    }),
    items,
  );
  LISTS.add(items);
  return field as Field<T[]>;
}

/** The arrays that may be written as a single item, which the JSON Schema has to say too. */
export const LISTS = new WeakSet<object>();

export function describeValue(value: unknown): string {
  if (value === undefined || value === null) return "empty";
  if (typeof value === "object") return Array.isArray(value) ? "a list" : "a mapping";
  return quote(String(value));
}
