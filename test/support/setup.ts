import { afterAll } from "vitest";
import { removeTempDirs } from "./repo.ts";

// Test workers are killed rather than left to exit, so their exit handlers never run.
afterAll(removeTempDirs);
