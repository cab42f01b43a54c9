import { nodeTest } from "./node-test.ts";
import { pytest } from "./pytest.ts";
import type { Runner } from "./types.ts";

/** Every runner whose results errand reads. A new one is a file in this folder and an entry here. */
export const RUNNERS: Runner[] = [pytest, nodeTest];
