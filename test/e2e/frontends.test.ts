import { expect, test } from "vitest";
import { BOT_TOKEN, FAKES, OWNER, startBot } from "../app/bot/bots.ts";
import { startServer, workplace } from "../app/conversation/running.ts";
import { answer, bash, write } from "../support/model-server.ts";
import { lacks } from "../support/needs.ts";

test.skipIf(lacks("sandbox"))(
  "20 conversations run at once, with no event lost or crossed",
  async () => {
    const names = Array.from({ length: 20 }, (_, index) => `job-${100 + index}`);
    const arrived = new Set();
    let release;
    const everybody = new Promise((resolve) => (release = resolve));
    // No conversation gets its second reply until all twenty wait for theirs.
    const place = await workplace(async ({ messages }) => {
      const name = messages[0].text;
      if (messages.length === 1) return { ...write(`${name}.txt`, `${name}\n`), text: `Begin ${name}. ` };
      if (messages.length > 3) return answer(`End ${name}.`);
      if (arrived.add(name).size === names.length) release();
      await everybody;
      return bash("cat job-*");
    });
    const server = await startServer(place);

    async function converse(name) {
      const id = await server.begin();
      const stream = await server.follow(id);
      await server.say(id, name);
      await stream.until("tool_result");
      await everybody;
      const end = await stream.until("turn_end");
      const { events } = stream;
      const replay = await server.follow(id);
      await replay.until("turn_end");
      expect(end).toMatchObject({ conclusion: "unverified", spend: { requests: 3 } });
      expect(events.map(({ n }) => n)).toEqual(events.map((_, index) => index + 1));
      expect(replay.events).toEqual(events);
      expect(events.map(({ delta = "" }) => delta).join("")).toBe(`Begin ${name}. End ${name}.`);
      expect(new Set((JSON.stringify(events) + (await server.diff(id))).match(/job-\d+/g))).toEqual(new Set([name]));
      return events.map(({ type }) => type).filter((type) => type !== "text");
    }
    const [first, ...others] = await Promise.all(names.map(converse));
    for (const types of others) expect(types).toEqual(first);
    expect((await server.stop()).exitCode).toBe(0);
  },
  300_000,
);

test.each(Object.keys(FAKES))(
  "on %s, silence denies, text comes while it streams, and a restart goes on",
  async (name) => {
    const slow = { text: "These words come first, and these never do.", stall: true };
    const place = await workplace([bash("touch made"), slow, answer("Back"), answer("Fresh")], {
      policy: { commands: { ask: ["touch"] } },
    });
    const platform = await FAKES[name](BOT_TOKEN);
    const first = await startBot(name, place, platform);
    platform.say(OWNER, OWNER, "Make it");
    const question = await first.message(({ buttons }) => buttons.length > 0);
    await first.message("No answer, so it is denied");
    await first.message("These words come");
    expect([question.buttons, place.requests[1].last]).toEqual([
      [],
      expect.stringMatching(/Nobody answered|answer was no/),
    ]);
    platform.say(OWNER, OWNER, "/cancel");
    await first.message("Stopped early");
    await first.stop();

    const second = await startBot(name, place, platform);
    platform.say(OWNER, OWNER, "Still there?");
    await second.message("Back");
    platform.say(OWNER, OWNER, "/new");
    platform.say(OWNER, OWNER, "Other work");
    await second.message("Fresh");
    expect(place.requests.slice(2).map(({ messages }) => messages[0].text)).toEqual(["Make it", "Other work"]);
    expect(platform.faults).toEqual([]);
  },
  300_000,
);
