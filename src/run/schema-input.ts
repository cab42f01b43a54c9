import { SetupError, messageOf } from "../errors.ts";
import { isRecord } from "../json.ts";

/** It is sent with every request. */
const MOST_CHARACTERS = 100_000;

export function parseOutputSchema(text: string | undefined): Record<string, unknown> | undefined {
  if (!text?.trim()) return undefined;
  if (text.length > MOST_CHARACTERS)
    throw new SetupError(`"output_schema" is over ${MOST_CHARACTERS} characters. Shorten it.`);
  let schema: unknown;
  try {
    schema = JSON.parse(text.trim());
  } catch (error) {
    throw new SetupError(`"output_schema" is not valid JSON: ${messageOf(error)}`);
  }
  if (!isRecord(schema)) {
    throw new SetupError('"output_schema" must be a JSON Schema object, such as {"type": "object"}.');
  }
  return schema;
}
