import { runMain } from "./main-step.ts";
import { runStep } from "./step.ts";

await runStep(runMain);
