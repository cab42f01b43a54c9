// The part of Discord's gateway and REST API that a bot needs, with its documented limits. `faults` lists each breach.
import { WebSocketServer } from "ws";
import { serveFake } from "./fake-platform.ts";

const PRIVILEGED_INTENTS = (1 << 1) | (1 << 8) | (1 << 15);
const [GUILD, GROUP] = ["700", "500"];

export async function startDiscord(token) {
  const userOf = (id) => ({ id, username: id === "900" ? "errand" : "user", discriminator: "0", bot: id === "900" });
  const [messages, toasts, faults, pings] = [[], [], [], []];
  const pressedAt = new Map();
  let [socket, sequence, floods, quietUntil] = [undefined, 0, 0, 0];
  const dispatch = (t, d) => socket.send(JSON.stringify({ op: 0, s: ++sequence, t, d }));
  const fault = (message) => (faults.push(message), Response.json({ code: 50035, message }, { status: 400 }));

  function post(chat, body) {
    const { content = "", components = [], allowed_mentions, flags } = JSON.parse(body.payload_json ?? null) ?? body;
    const buttons = components
      .flatMap((row) => row.components)
      .map((one) => ({ label: one.label, data: one.custom_id }));
    const file = body["files[0]"];
    if (!content.trim() && !file) return fault("Cannot send an empty message");
    if (content.length > 2000 || !content.isWellFormed()) return fault("Must be 2000 or fewer in length.");
    if (buttons.length > 5 || buttons.some(({ data }) => data.length > 100)) return fault("Invalid components");
    if (content.split("```").length % 2 === 0) faults.push("a code block was broken");
    if (!(flags & 4) && /https?:/.test(content)) faults.push("a link was previewed");
    if (allowed_mentions?.parse?.length !== 0) pings.push(...(content.match(/@everyone|@here|<@&?\d+>/g) ?? []));
    if (Date.now() < quietUntil) faults.push("retry_after was not kept");
    if (messages.filter((one) => one.chat === chat && Date.now() - one.at < 5000).length >= 5) faults.push("too fast");
    if (floods-- > 0) {
      quietUntil = Date.now() + 2000;
      return Response.json({ retry_after: 2, global: false }, { status: 429, headers: { "retry-after": "2" } });
    }
    const code = Array.from(content.matchAll(/```\w*\n([^]*?)\n```/g), ([, text]) => text);
    return Response.json({ id: String(messages.push({ chat, text: content, code, buttons, file, at: Date.now() })) });
  }

  const { server, url } = await serveFake((path, body, request) => {
    const [, , kind, id, , message] = path.split("/");
    if (kind === "interactions") {
      if (Date.now() - pressedAt.get(id) > 3000) return fault("Unknown interaction");
      return (toasts.push(body.data.content), new Response(null, { status: 204 }));
    }
    if (request.headers.get("authorization") !== `Bot ${token}`)
      return Response.json({ message: "401: Unauthorized", code: 0 }, { status: 401 });
    if (kind === "gateway") {
      const session_start_limit = { total: 1000, remaining: 1000, reset_after: 1, max_concurrency: 1 };
      return Response.json({ url: url.replace("http", "ws"), shards: 1, session_start_limit });
    }
    if (kind !== "channels") return fault(`no route ${path}`);
    if (request.method === "POST") return post(id, body);
    messages[message - 1].buttons = body.components;
    return Response.json({ id: message });
  });

  new WebSocketServer({ server }).on("connection", (opened) => {
    socket = opened.on("message", (raw) => {
      const { op, d } = JSON.parse(raw);
      if (op === 1) socket.send(JSON.stringify({ op: 11 }));
      if (op !== 2) return;
      if (d.token !== token) return socket.close(4004);
      if (d.intents & PRIVILEGED_INTENTS) return socket.close(4014);
      const session = { session_id: "1", resume_gateway_url: url.replace("http", "ws"), shard: [0, 1] };
      dispatch("READY", {
        v: 10,
        user: userOf("900"),
        guilds: [{ id: GUILD, unavailable: true }],
        application: { id: "900", flags: 0 },
        ...session,
      });
      dispatch("GUILD_CREATE", {
        id: GUILD,
        name: "Server",
        roles: [],
        members: [],
        channels: [{ id: GROUP, type: 0, name: "general" }],
      });
    });
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }));
  });

  function messageOf(chat, user, content) {
    const mentions = content.includes("<@900>") ? [userOf("900")] : [];
    // Without the privileged intent, a server's messages come empty unless they mention the bot.
    const place =
      chat === GROUP
        ? { guild_id: GUILD, channel_type: 0, content: mentions[0] ? content : "" }
        : { channel_type: 1, content };
    return {
      id: String(1000 + sequence),
      type: 0,
      channel_id: chat,
      author: userOf(user),
      mentions,
      mention_roles: [],
      ...place,
    };
  }
  return {
    url,
    messages,
    toasts,
    faults,
    pings,
    group: GROUP,
    mention: "<@900>",
    flood: () => (floods = 1),
    say: (chat, user, text) => dispatch("MESSAGE_CREATE", messageOf(chat, user, text)),
    press(chat, user, custom_id) {
      const id = String(2000 + sequence);
      const place =
        chat === GROUP
          ? { guild_id: GUILD, member: { user: userOf(user), roles: [], permissions: "0" } }
          : { user: userOf(user) };
      pressedAt.set(id, Date.now());
      dispatch("INTERACTION_CREATE", {
        id,
        type: 3,
        token: "press",
        application_id: "900",
        version: 1,
        entitlements: [],
        app_permissions: "0",
        authorizing_integration_owners: {},
        channel: { id: chat, type: chat === GROUP ? 0 : 1 },
        channel_id: chat,
        message: messageOf(chat, "900", ""),
        ...place,
        data: { custom_id, component_type: 2 },
      });
    },
  };
}
