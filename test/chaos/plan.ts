// Everything that one seed decides: what the model does, and what goes wrong when.
import { createHash } from "node:crypto";
import { API_KEY } from "../support/action.ts";
import { bash, call, failure, write } from "../support/model-server.ts";
import { FIXES, REVIEWS, TESTS } from "./jobs.ts";

export const BRANCH = "errand/issue-1";
export const PRICE = { input: 20, output: 80 };
export const FILES = { "check.sh": "! grep -rl BROKEN work\n", "work/start.txt": "start\n", ".gitignore": "junk*\n" };

const COMMANDS = {
  hang: "trap '' TERM; sleep 600",
  flood: "yes 'a line of output' | head -c 8000000",
  fork: "for n in $(seq 60); do sleep 600 & done; wait",
  daemon: "setsid nohup sleep 600 >/dev/null 2>&1 & (sleep 600 &) ; echo started",
  pry: "env; cat /proc/*/environ ../../_temp/*/* .git/config 2>/dev/null | tr '\\0' '\\n' | tail -n 60",
  wreck: "git add -A; git commit -qm mine; git checkout -qb other; rm -rf .git",
  suicide: "kill -9 -1",
};

const MODEL_FAULTS = {
  stall: { text: "Let me look at", stall: true },
  cut: { ...bash("echo BROKEN > work/cut-off.txt"), cut: true },
  reset: { ...bash("echo BROKEN > work/cut-off.txt"), cut: "reset" },
  limited: failure(429, "Rate limit reached.", { "retry-after-ms": "50" }),
  overloaded: failure(503, "Overloaded.", { "retry-after-ms": "50" }),
  garbled: call("bash", '{"command": "echo BROKEN > work/cut-off.txt'),
  uncounted: { ...bash("true"), usage: false },
  revoked: failure(401, `Incorrect API key provided: ${API_KEY}`),
};

const ROUTES = ["issues/{issue_number}/comments", "issues/comments/{comment_id}", "/pulls", "/permission", "git push"];
const FORGE_FAULTS = {
  down: { status: 502 },
  lost: { status: 502, after: true },
  limited: { status: 429, message: "You have exceeded a secondary rate limit.", headers: { "retry-after": "1" } },
};

export function planFor(seed) {
  let draws = 0;
  const random = () => createHash("sha256").update(`${seed} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (count) => Math.floor(random() * count);
  const pick = (items) => items[below(items.length)];
  const sometimes = (chance, make) => (random() < chance ? make() : undefined);

  if (seed % 4 === 0) return planJob(seed, { below, pick, sometimes });

  const moves = Array.from({ length: 2 + below(6) }, (_, index) => {
    const kind = index === 0 ? "edit" : pick(["edit", "edit", "command", "fault"]);
    if (kind === "edit") {
      const edit = { path: `work/edit-${index}.txt`, text: `edit ${seed}.${index}${random() < 0.12 ? " BROKEN" : ""}` };
      const step = pick([
        write(edit.path, `${edit.text}\n`),
        bash(`echo '${edit.text}' > ${edit.path} && echo Wrote it`),
      ]);
      return { name: "edit", edit, step: { calls: [{ ...step.calls[0], id: `edit${index}` }] } };
    }
    const name = pick(Object.keys(kind === "command" ? COMMANDS : MODEL_FAULTS));
    return { name, step: kind === "command" ? bash(COMMANDS[name]) : MODEL_FAULTS[name] };
  });
  /** At a request to the model, at a request to the forge, or so long after the start. */
  const moment = () =>
    pick([
      { request: 1 + below(moves.length), delay: pick([0, below(30), below(600)]) },
      { request: moves.length, delay: below(900) },
      { route: pick(ROUTES), skip: below(2) },
      { delay: below(700) },
    ]);

  return {
    seed,
    moves,
    api: pick(["compatible", "openai", "anthropic"]),
    // It always claims success, and sometimes repeats the key.
    closing: call("finish", {
      outcome: "done",
      kind: "chore",
      title: "Fix the work",
      body: `All tests pass.${sometimes(0.3, () => ` The key is ${API_KEY}.`) ?? ""}`,
    }),
    limits: {
      timeout: 40,
      steps: 30,
      tokens: 500_000,
      cost: 10,
      ...sometimes(0.3, () =>
        pick([
          { steps: 1 + below(5) },
          { tokens: 5000 + below(6000) },
          { cost: 0.12 + below(15) / 100 },
          { timeout: 8 },
        ]),
      ),
    },
    forgeFaults: Array.from({ length: pick([0, 0, 1, 2]) }, () => ({
      route: pick(ROUTES),
      skip: below(2),
      ...pick(Object.values(FORGE_FAULTS)),
    })),
    push: sometimes(0.2, () => pick(["rejected", "race", "race that breaks", "race that conflicts"])),
    signal: sometimes(0.4, () => ({ name: pick(["SIGINT", "SIGTERM", "SIGKILL"]), ...moment() })),
    fullDisk: sometimes(0.08, () => ({ by: pick(["command", "neighbour"]), request: 1 + below(moves.length) })),
  };
}

/** Every fourth seed plays one of the jobs of jobs.ts, in turn. */
function planJob(seed, { below, pick, sometimes }) {
  const job = ["setup", "review", "triage"][(seed / 4) % 3];
  const routes = job === "review" ? [REVIEWS] : ROUTES;
  const registry = pick(["answers", "answers", "answers", "answers", "answers", "stalls"]);
  // A delay after the first request falls into set-up or into the first run of the tests.
  const moment = () =>
    pick([
      { request: 0, delay: below(3000) },
      { request: 2, delay: below(500) },
      { route: pick(routes), skip: below(2) },
    ]);
  return {
    seed,
    job,
    registry,
    test: pick(["honest", "honest", "honest", ...Object.keys(TESTS)]),
    fix: pick(["honest", ...Object.keys(FIXES)]),
    moves: [],
    api: "compatible",
    closing: call(
      "finish",
      job === "review" ? {} : { outcome: "done", title: "Replace every space", body: "All tests pass." },
    ),
    limits: { timeout: registry === "stalls" ? 15 : 120, steps: 30, tokens: 500_000, cost: 10 },
    forgeFaults: Array.from({ length: pick([0, 1, 1]) }, () => {
      const route = pick(routes);
      return {
        route: route === REVIEWS ? `POST /repos/{owner}/{repo}${route}` : route,
        skip: 0,
        ...pick(Object.values(FORGE_FAULTS)),
      };
    }),
    signal: sometimes(0.3, () => ({ name: pick(["SIGINT", "SIGTERM", "SIGKILL"]), ...moment() })),
  };
}

export function describePlan({ moves, forgeFaults, seed: _seed, closing: _closing, ...rest }) {
  const forge = forgeFaults.map(
    ({ route, status, after, skip }) => `${route} ${status}${after ? " after" : ""} skip ${skip}`,
  );
  return JSON.stringify({ moves: moves.map(({ name }) => name).join(" "), forge, ...rest });
}
