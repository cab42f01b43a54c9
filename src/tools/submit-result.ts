import { runInNewContext } from "node:vm";
import { Ajv, type ValidateFunction } from "ajv";
import formats from "ajv-formats";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import { messageOf, SetupError } from "../errors.ts";
import { parametersFor, coerceTypes } from "./arguments.ts";
import type { Tool } from "./tool.ts";

const MAX_PROBLEMS = 10;
const VALIDATION_MS = 2000;

export function submitResult(outputSchema: Record<string, unknown>): Tool {
  const { $schema, ...schema } = outputSchema;
  const validate = compile(schema, String($schema));
  const { parameters, isWrapped } = parametersFor(schema, "result");

  return {
    definition: {
      name: "submit_result",
      description: "Submit the task's result. Call it before you finish.",
      parameters,
    },
    concurrent: false,
    label: () => "Submit the result",

    async run(args, { emit }) {
      for (const attempt of [args, coerceTypes(args, parameters)]) {
        const value = isWrapped ? attempt.result : attempt;
        if (value === undefined) throw new Error("Not accepted: result is missing.");
        if (!isValid(validate, value)) continue;
        emit({ type: "submitted", value });
        return "Accepted.";
      }
      const problems = (validate.errors ?? []).slice(0, MAX_PROBLEMS).map(({ instancePath, message, params }) => {
        const detail: unknown = params.allowedValues ?? params.additionalProperty;
        return `${instancePath || "the result"} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
      });
      throw new Error(`Not accepted: ${problems.join("; ")}.`);
    },
  };
}

/** A schema's `pattern` can backtrack for hours, and only a script's timeout interrupts a regular expression. */
function isValid(validate: ValidateFunction, value: unknown): boolean {
  try {
    return runInNewContext("validate(value)", { validate, value }, { timeout: VALIDATION_MS }) === true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new Error(
      "Not accepted: the schema's patterns take too long on this result. Use shorter values that fit them.",
    );
  }
}

function compile(schema: Record<string, unknown>, dialect: string): ValidateFunction {
  const Validator = dialect.includes("draft-0") ? Ajv : dialect.includes("2019") ? Ajv2019 : Ajv2020;
  try {
    return formats.default(new Validator({ allErrors: true, strict: false, logger: false })).compile(schema);
  } catch (error) {
    throw new SetupError(`The output_schema input is not a valid JSON Schema: ${messageOf(error)}`, { cause: error });
  }
}
