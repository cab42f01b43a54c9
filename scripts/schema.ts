// Writes errand.schema.json, and the table of keys in docs/policy.md.
import { readFileSync, writeFileSync } from "node:fs";
import { jsonSchema, keyTable } from "./policy-reference.ts";

const manual = new URL("../docs/policy.md", import.meta.url);
writeFileSync(new URL("../errand.schema.json", import.meta.url), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
writeFileSync(manual, readFileSync(manual, "utf8").replace(/^\| Key \| Default .*(\n\|.*)*/m, keyTable));
