import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const ajv = addFormats(
  new Ajv({ strict: false, logger: false, validateSchema: false, inlineRefs: false, code: { optimize: false } }),
);
const added = new Set();
const validators = new WeakMap();
let description;

const PLACEHOLDERS = {
  uri: "https://example.com/",
  "uri-template": "https://example.com/",
  "date-time": "2020-01-01T00:00:00Z",
  email: "someone@example.com",
};

/** GitHub's own description of a route such as `GET /user`, or undefined when it has none. */
export function operationOf(route) {
  description ??= JSON.parse(
    readFileSync(createRequire(import.meta.url).resolve("@octokit/openapi/generated/api.github.com.json"), "utf8"),
  );
  const [method, path] = route.split(" ");
  return description.paths[path]?.[method.toLowerCase()];
}

/** How a request departs from the description. */
export function requestProblems(operation, query, body) {
  const parameters = (operation.parameters ?? []).map(resolve).filter((parameter) => parameter.in === "query");
  const problems = Object.entries(query).flatMap(([name, value]) => {
    const schema = parameters.find((parameter) => parameter.name === name)?.schema;
    if (!schema) return [`unknown parameter ${name}`];
    return violations(schema, schema.type === "integer" ? Number(value) : value);
  });
  const schema = operation.requestBody?.content["application/json"]?.schema;
  if (!schema || (body === undefined && !operation.requestBody.required)) return problems;
  const unknown = schema.properties ? Object.keys(body ?? {}).filter((key) => !(key in schema.properties)) : [];
  return [...problems, ...unknown.map((key) => `unknown field ${key}`), ...violations(schema, body)];
}

/** The reply with the required fields that it lacks filled in, and how it then departs from the description. */
export function completeReply(operation, status, partial) {
  const response = operation.responses[status];
  if (!response) return { body: partial, problems: [`undescribed status ${status}`] };
  const schema = resolve(response).content?.["application/json"]?.schema;
  if (!schema) return { body: partial, problems: [] };
  const body = fill(schema, partial);
  return { body, problems: violations(schema, body) };
}

function resolve(node) {
  return node.$ref
    ? resolve(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((parent, key) => parent[key], description),
      )
    : node;
}

function fill(node, value) {
  const schema = resolve(node);
  if (value === null || (value === undefined && schema.nullable)) return null;
  if (schema.allOf) return schema.allOf.reduce((filled, part) => fill(part, filled), value);
  const choice = (schema.oneOf ?? schema.anyOf)?.find((option) => suits(resolve(option), value));
  if (choice) return fill(choice, value);
  if (schema.type === "array") return (value ?? []).map((item) => fill(schema.items, item));
  if (schema.type === "object" || schema.properties) {
    const keys = new Set([
      ...(schema.required ?? []),
      ...Object.keys(value ?? {}).filter((key) => value[key] !== undefined),
    ]);
    return Object.fromEntries(
      [...keys].map((key) => [
        key,
        schema.properties?.[key] ? fill(schema.properties[key], value?.[key]) : (value?.[key] ?? null),
      ]),
    );
  }
  const blank = { integer: 1, number: 1, boolean: false }[schema.type];
  return value ?? schema.enum?.[0] ?? blank ?? PLACEHOLDERS[schema.format] ?? "x".repeat(schema.minLength ?? 1);
}

function suits(schema, value) {
  if (value === undefined) return true;
  if (typeof value !== "object") return schema.type !== "object";
  return schema.type === "object" && Object.keys(value).every((key) => key in (schema.properties ?? value));
}

function violations(schema, value) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(asJsonSchema(schema)));
  const validate = validators.get(schema);
  return validate(value) ? [] : validate.errors.map((error) => `${error.instancePath} ${error.message}`);
}

/** Hands ajv only the components in use: all of them would take seconds. */
function asJsonSchema(node) {
  if (Array.isArray(node)) return node.map(asJsonSchema);
  if (node === null || typeof node !== "object") return node;
  if (typeof node.$ref === "string") {
    const name = node.$ref.split("/").at(-1);
    if (!added.has(name)) {
      added.add(name);
      ajv.addSchema(asJsonSchema(resolve(node)), name);
    }
    return { $ref: name };
  }
  const { example: _example, ...rest } = node;
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, asJsonSchema(value)]));
  if (typeof schema.nullable !== "boolean" || schema.type) return schema;
  const { nullable, ...untyped } = schema;
  return nullable ? { anyOf: [{ type: "null" }, untyped] } : untyped;
}
