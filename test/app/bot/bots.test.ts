import { describe, expect, test } from "vitest";
import { answer, bash, write } from "../../support/model-server.ts";
import { BOT_TOKEN, FAKES, OWNER, STRANGER, startBot } from "./bots.ts";
import { GITHUB_TOKEN, eventually, workplace } from "../conversation/running.ts";

describe.each(Object.keys(FAKES))("%s", (name) => {
  test("a whole task, with an approval that only an allowed user can give", async () => {
    const code = Array.from({ length: 200 }, (_, line) => `  print("👩‍👩‍👧 ${line}")`).join("\n");
    const words = `Fix the notes\n@everyone <@22> @somebody https://example.com ${GITHUB_TOKEN}\n\`\`\`py\n${code}\n\`\`\`\nEnd.`;
    const script = [{ ...bash("touch '```made'"), text: "Let me see." }, write("notes.txt", "two\n"), answer(words)];
    const place = await workplace(script, {
      policy: { commands: { ask: ["touch"] }, checks: ["grep -q two notes.txt"] },
    });
    const platform = await FAKES[name](BOT_TOKEN);
    const bot = await startBot(name, place, platform);
    const { group, mention, messages } = platform;

    platform.say(STRANGER, STRANGER, "Hello");
    platform.say(group, STRANGER, `${mention} hello`);
    platform.say(group, OWNER, "Talk among people");
    platform.flood();
    platform.say(group, OWNER, `${mention} Fix the notes`);
    const question = await bot.message(({ buttons }) => buttons.length > 0);
    const [allow] = question.buttons;
    expect(question.buttons.map(({ label }) => label)).toEqual(["Allow", "Always", "Deny", "Never"]);
    expect(question.code.join().replaceAll("\u200b", "")).toBe("touch '```made'");
    expect(messages.map(({ text }) => text).join("\n")).toMatch(/^Let me see\.\n›.*touch/);

    platform.press(group, STRANGER, allow.data);
    await eventually(() => expect(platform.toasts).toEqual([expect.stringContaining("not one of")]));
    expect(place.requests.map(({ last }) => last)).toEqual(["Fix the notes"]);
    platform.press(group, OWNER, allow.data);
    await bot.message("Verified");
    platform.press(group, OWNER, allow.data);
    platform.say(group, OWNER, `${mention} /diff`);
    expect((await bot.message(({ file }) => file)).file).toMatch(/made[^]*-one\n\+two\n$/);

    expect(platform.toasts.slice(1)).toEqual(["Allowed.", "That question is no longer open."]);
    expect(question.buttons).toEqual([]);
    expect(messages.flatMap((one) => (one === question ? [] : one.code)).join("\n")).toBe(code);
    expect(JSON.stringify(messages)).not.toContain(GITHUB_TOKEN);
    expect([platform.faults, platform.pings, messages.filter(({ chat }) => chat !== group)]).toEqual([[], [], []]);
    expect((await bot.stop()).exitCode).toBe(0);
  });

  test("a wrong token ends it with the fix, and is not printed", async () => {
    const [place, { url }] = await Promise.all([workplace([]), FAKES[name]("other")]);
    const args = ["bot", name, "--allow-user", OWNER, "--api-url", url];
    const { exitCode, stderr } = await place.command(args, { env: { ERRAND_BOT_TOKEN: BOT_TOKEN } });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("Check ERRAND_BOT_TOKEN")]);
    expect(stderr).not.toContain(BOT_TOKEN);
  });
});

test("a bot does not start without an allowed user's number", async () => {
  const [place, { url }] = await Promise.all([workplace([]), FAKES.telegram(BOT_TOKEN)]);
  for (const flags of [[], ["--allow-user", "@somebody"], ["--allow-user", ""]]) {
    const args = ["bot", "telegram", "--api-url", url, ...flags];
    const { exitCode, stderr } = await place.command(args, { env: { ERRAND_BOT_TOKEN: BOT_TOKEN } });
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("--allow-user")]);
  }
});
