// Plays the seeds that arrive on stdin, one a line, and answers each with a line of JSON.
import { createInterface } from "node:readline";
import { planFor } from "./plan.ts";
import { play } from "./play.ts";

for await (const line of createInterface({ input: process.stdin })) {
  const crashed = (error) => ({ violations: [["harness", error.stack]], conclusion: "none", log: "" });
  console.log(JSON.stringify(await play(planFor(Number(line)), process.argv[2]).catch(crashed)));
}
process.exit();
