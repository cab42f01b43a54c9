// The front ends as users run them: the built command line, a real repository and a scripted model.
import { createParser } from "eventsource-parser";
import { execa } from "execa";
import { onTestFinished, vi } from "vitest";
import { CLI, errand, project } from "../cli/errand.ts";
import { tempDir } from "../../support/repo.ts";

export const TOKEN = ["dummy", "server", "token", "0123456789"].join("-");
export const GITHUB_TOKEN = ["ghp", "A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8"].join("_");

export const eventually = (check) => vi.waitFor(check, { timeout: 100_000, interval: 50 });

/** A project whose commands all share one store. */
export async function workplace(script, options) {
  const made = await project(script, options);
  const state = tempDir();
  const env = { ...made.env, XDG_STATE_HOME: state, TMPDIR: tempDir() };
  const { cwd } = made;

  function start(args, more = {}) {
    const all = { PATH: process.env.PATH, HOME: tempDir(), ...env, ...more };
    const child = execa(process.execPath, [CLI, ...args], { cwd, env: all, extendEnv: false, reject: false });
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
    const stop = (signal = "SIGTERM") => (child.kill(signal), child);
    onTestFinished(async () => void (await stop()));
    const until = (pattern) =>
      eventually(() => pattern.exec(output) ?? Promise.reject(new Error(`No ${pattern} in:\n${output}`)));
    return { stdin: child.stdin, until, stop, ended: () => child, output: () => output };
  }

  const command = (args, more) => errand(args, { cwd, ...more, env: { ...env, ...more?.env } });
  const sessions = async () => JSON.parse((await command(["sessions", "--json"])).stdout);
  return { ...made, env, state, start, command, sessions };
}

export async function startServer(place, flags = []) {
  const process = place.start(["serve", "--port", "0", ...flags], { ERRAND_SERVER_TOKEN: TOKEN });
  const [url] = await process.until(/http:\/\/127\.0\.0\.1:\d+/);
  const call = (method, path, body, headers) =>
    fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${TOKEN}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });

  /** Gathers the stream's events, each with its number as `n`. */
  async function follow(id, after) {
    const response = await call("GET", `/sessions/${id}/events`, undefined, after && { "last-event-id": after });
    const events = [];
    const parser = createParser({ onEvent: ({ id, data }) => events.push({ ...JSON.parse(data), n: Number(id) }) });
    const leave = new AbortController();
    const sink = new WritableStream({ write: (text) => parser.feed(text) });
    const ended = response.body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(sink, { signal: leave.signal })
      .catch(() => {});
    const until = (type, count = 1) =>
      eventually(
        () =>
          events.filter((event) => event.type === type)[count - 1] ??
          Promise.reject(new Error(`No ${type} in: ${events.map((event) => event.type)}`)),
      );
    return { events, until, ended, leave: () => leave.abort() };
  }

  return {
    ...process,
    url,
    call,
    follow,
    begin: async () => (await (await call("POST", "/sessions")).json()).id,
    say: (id, text) => call("POST", `/sessions/${id}/messages`, { text }),
    diff: async (id) => (await call("GET", `/sessions/${id}/diff`)).text(),
  };
}
