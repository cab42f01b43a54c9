import { expect, test, vi } from "vitest";
import { Supervisor } from "../../src/sandbox/supervisor.ts";

test("closing ends a worker that was still starting while another call waited for it", async () => {
  const connection = { isAlive: true, close: vi.fn() };
  let started;
  const supervisor = new Supervisor({ folder: "", start: () => new Promise((resolve) => (started = resolve)) });
  const [first, second] = [supervisor.live(), supervisor.live()];
  await vi.waitUntil(() => started);
  const closing = supervisor.close();
  started({ connection });
  await Promise.all([first, expect(second).rejects.toThrow("closed"), closing]);
  expect(connection.close).toHaveBeenCalledOnce();
});
