import { findLanding } from "./landing.ts";
import { pullsFrom } from "./pulls.ts";
import type { Scene, Work } from "./work.ts";

/** Work that only the `prompt` input describes. A rerun has the same id, and so goes on with the same branch. */
export async function promptWork(scene: Scene): Promise<Work> {
  const { client, survey } = scene;
  const branch = `errand/task-${client.context.runId}`;
  const pulls = survey.branches.has(branch) ? await pullsFrom(client, branch, "all") : [];
  const open = pulls.find(({ state }) => state === "open");
  const afresh = !open && pulls.length > 0;
  return {
    task: { text: "" },
    landing: await findLanding(scene, survey, { branch, open, afresh, ofCheckout: true }),
    open,
  };
}
