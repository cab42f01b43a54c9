import { expect, test } from "vitest";
import { answer, bash, call, failure, together, write } from "../support/model-server.ts";
import { runTask } from "../support/session.ts";

const task = { text: "Rename every widget to gadget, and keep the zebra." };
const noisy = (step) => bash(`for n in $(seq 12); do echo ${step}-$n | sha256sum; done | tr -d '\\n'`);
const words = (step) => bash(`yes 'word${step} and more' | head -300 | tr '\\n' ' '`);

/** Works for that many steps, and writes notes whenever it is asked with no tools. */
function worker(steps, work = noisy) {
  let step = 0;
  return ({ tools }) => {
    if (tools.length === 0) return answer(`Notes after step ${step}.`);
    if (++step > 1) return step < steps ? work(step) : answer("Rename the widgets");
    return together(write("notes.txt", "gadget\n"), call("todo_write", { items: [{ text: "Feed it", done: false }] }));
  };
}

test("300 steps finish in a 16,000-token context, with the task in every request and history never rewritten", async () => {
  const policy = { limits: { steps: 400 }, models: { "compatible/small": { context: 16_000 } } };
  const { outcome, requests } = await runTask(worker(300), { task, policy, server: { context: 16_000 } });
  expect(outcome.conclusion).toBe("unverified");
  expect(requests.filter(({ tools }) => tools.length > 0)).toHaveLength(300);
  expect(requests.filter(({ raw }) => !raw.includes(task.text))).toEqual([]);

  const openings = [];
  for (const [index, request] of requests.entries()) {
    const previous = requests[index - 1];
    if (!previous || request.tools.length === 0) continue;
    if (previous.tools.length === 0) openings.push(request.last);
    else {
      expect(request.body.tools).toEqual(previous.body.tools);
      expect(
        JSON.stringify(request.body.messages).startsWith(JSON.stringify(previous.body.messages).slice(0, -1)),
      ).toBe(true);
    }
  }
  expect(openings.length).toBeGreaterThan(3);
  for (const opening of openings) expect(opening).toMatch(/Notes after step \d+[^]*\[ \] Feed it[^]*\+gadget/);
});

test("a resumed conversation that is full is compacted, from the notes that it had", async () => {
  const policy = { models: { "compatible/small": { context: 8000 } } };
  const messages = [
    { role: "user", text: task.text },
    { role: "assistant", text: "word ".repeat(4000), calls: [] },
  ];
  const conversation = { context: 1, system: "", messages, asked: [task.text], notes: "Zebras bite.", plan: [] };
  const saved = [];
  const setup = ({ start }) => ({
    resume: { conversation, tree: start.tree },
    onStep: ({ notes }) => void saved.push(notes),
  });
  const { requests } = await runTask([answer("Zebras still bite."), answer("Done.")], { policy, setup });
  expect(requests[0].last).toContain("Your earlier notes: Zebras bite.");
  expect(saved).toEqual(["Zebras bite.", "Zebras still bite."]);
});

test("learns an unknown window from one overflow error", async () => {
  const { outcome, requests } = await runTask(worker(60), { task, server: { context: 6000 } });
  expect(outcome.conclusion).toBe("unverified");
  expect(requests.filter(({ usage }) => !usage)).toHaveLength(1);
});

test("reasoning that the provider refuses costs one fresh context, of the same size", async () => {
  const work = worker(12);
  const script = (request, index) => (index === 3 ? failure(400, "bound to a different conversation") : work(request));
  const { outcome, requests } = await runTask(script, { task });
  expect(outcome.conclusion).toBe("unverified");
  expect(requests.filter(({ tools }) => tools.length === 0)).toHaveLength(1);
});

test("a task that can never fit is an error that says so", async () => {
  const { outcome } = await runTask(worker(3), { task: { text: "long ".repeat(9000) }, server: { context: 6000 } });
  expect(outcome).toMatchObject({ conclusion: "error", reason: expect.stringContaining("does not fit") });
});

test("notices a server that truncates in silence, names the setting, and never runs its blind reply", async () => {
  const work = worker(12, words);
  const script = (request) =>
    request.raw.length / 4 > 4096 ? { ...write("blind.txt", ""), usage: { input: 3000 } } : work(request);
  const { outcome } = await runTask(script, { task, model: "ollama/small" });
  expect(outcome.notices.join()).toContain("OLLAMA_CONTEXT_LENGTH");
  expect(outcome.conclusion).toBe("unverified");
  expect(outcome.change.files.map(({ path }) => path)).toEqual(["notes.txt"]);
});

test.each([[100], [1500], [50_000]])(
  "a server that always counts %i tokens is not taken for a truncating one",
  async (input) => {
    const work = worker(8, words);
    const { outcome, requests } = await runTask((request) => ({ ...work(request), usage: { input } }), { task });
    expect(outcome.notices).toEqual([]);
    expect(requests).toHaveLength(8);
  },
);
