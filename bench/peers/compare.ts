// errand beside its peers: the same scripts, on the same machine, in the same run.
import { existsSync } from "node:fs";
import { DATA } from "../../test/support/needs.ts";
import { figure, median, sum, table } from "../machine.ts";
import { AGENTS } from "./agents.ts";
import { install } from "./install.ts";
import { PROJECTS } from "./projects.ts";
import { cachingOf, costWithPauses, tokensOf, unseen } from "./prompts.ts";
import { flood, idle, repair, replays } from "./scripts.ts";
import { trial } from "./trial.ts";

const allTokens = (run) => sum(run.requests.filter(({ refresh }) => !refresh).map(tokensOf));
/** In seconds. errand's cache timer can be shortened, so its six-minute pauses are played at a hundredth of the time. */
const [CACHE_LIFETIME, PAUSE] = [3, 3.6];

/** Each gives one agent's figures from one try, by row. Those marked `once` vary too little to repeat. */
const MEASURES = {
  repair: {
    once: true,
    rows(name) {
      const steps = Object.keys(PROJECTS).map(repair);
      const runs = Object.keys(PROJECTS).map((project, index) => trial(name, steps[index], { project }));
      const total = (value) => (runs.includes(undefined) ? undefined : sum(runs.map(value)));
      return {
        ...Object.fromEntries(
          Object.values(PROJECTS).map(({ title }, index) => [
            `20-step repair, input tokens: ${title}`,
            runs[index] && allTokens(runs[index]),
          ]),
        ),
        "Needed tests and lines that never reached the model": total((run, index) => unseen(run, steps[index]).length),
        "Requests that rewrote earlier messages": total((run) => cachingOf(run).rewrites),
      };
    },
  },
  replay: {
    once: true,
    rows(name) {
      if (!existsSync(DATA)) return {};
      const scripts = replays();
      const play = (setup = {}) =>
        scripts.map(({ steps, furnish }) => {
          const played = steps.map((step) =>
            step.pause && setup.cacheLifetime ? { shell: `sleep ${PAUSE}; ${step.shell}` } : step,
          );
          return trial(name, played, { furnish, setup });
        });
      const total = (runs, value) => (runs.includes(undefined) ? undefined : sum(runs.map(value)));
      const cost = (run) => cachingOf(run).cost;
      const runs = play();
      const isErrand = name === "errand";
      const pausing = isErrand ? { cacheLifetime: CACHE_LIFETIME } : AGENTS[name];
      return {
        "Recorded runs replayed, input tokens": total(runs, allTokens),
        "Recorded runs replayed, cost with a cache (token units)": total(runs, cost),
        "The same, when each test run takes six minutes": total(isErrand ? play(pausing) : runs, (run, index) =>
          costWithPauses(run, scripts[index].steps, pausing),
        ),
        "The same with no pauses, as a scheduled run (errand on the flex tier)": total(
          isErrand ? play({ flex: true }) : runs,
          cost,
        ),
      };
    },
  },
  speed: {
    rows(name, installed) {
      const run = trial(name, idle(50));
      return (
        run && {
          "First request, tokens": tokensOf(run.main[0]),
          "Start to first request, ms": run.requests[0].at,
          "Install plus start, ms": installed.ms + run.requests[0].at,
          "Each step, ms": (run.main[50].at - run.main[1].at) / 49,
          "Download, MB": installed.bytes / 1e6,
        }
      );
    },
  },
  memory: {
    rows: (name) => ({ "Peak memory at 50 steps, MB": trial(name, idle(50), { sampleMemory: true })?.megabytes }),
  },
  flood: {
    once: true,
    rows: (name) => ({
      "Peak memory under 500 MB of output, MB": trial(name, flood, { sampleMemory: true })?.megabytes,
    }),
  },
};

/** Gives `{row: {agent: median}}`. */
export function compare({ agents = Object.keys(AGENTS), measures = Object.keys(MEASURES), runs, reuse }) {
  const installs = Object.fromEntries(agents.map((name) => [name, install(name, Math.min(runs, 3), reuse)]));
  const samples = {};
  for (const measure of measures) {
    // Agents take turns, so that a busy moment on the machine falls on all alike.
    for (let run = 0; run < (MEASURES[measure].once ? 1 : runs); run++) {
      for (const name of agents) {
        console.error(`${measure}: ${name}`);
        for (const [row, value] of Object.entries(MEASURES[measure].rows(name, installs[name]) ?? {})) {
          if (value !== undefined) ((samples[row] ??= {})[name] ??= []).push(value);
        }
      }
    }
  }
  const medians = (byAgent) =>
    Object.fromEntries(Object.entries(byAgent).map(([name, values]) => [name, median(values)]));
  return Object.fromEntries(Object.entries(samples).map(([row, byAgent]) => [row, medians(byAgent)]));
}

export function comparisonTable(results) {
  const names = Object.keys(AGENTS).filter((name) => Object.values(results).some((row) => name in row));
  const rows = Object.entries(results).map(([row, values]) => {
    const { errand, ...peers } = values;
    const best = Math.min(...Object.values(peers));
    const digits = /^(Each step|Download)/.test(row) ? 1 : 0;
    return [
      row,
      ...names.map((name) => figure(values[name], digits)),
      errand !== undefined && best > 0 && best < Infinity ? figure(errand / best, 2) : "–",
    ];
  });
  return table([["", ...names.map((name) => AGENTS[name].title), "errand ÷ best peer"], ...rows]);
}
