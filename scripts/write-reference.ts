import { writeFileSync } from "node:fs";
import { referenceFiles } from "./reference.ts";

for (const { path, wanted } of referenceFiles()) writeFileSync(path, wanted);
