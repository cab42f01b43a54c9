import { once } from "node:events";
import {
  type APIMessage,
  ButtonStyle,
  Client,
  ComponentType,
  Events,
  GatewayIntentBits,
  type Message,
  MessageFlags,
  Partials,
  Routes,
} from "discord.js";
import type { Block, Transport } from "./types.ts";

const STYLES = {
  allow: ButtonStyle.Success,
  always: ButtonStyle.Primary,
  deny: ButtonStyle.Secondary,
  never: ButtonStyle.Danger,
};

/** Nobody is pinged, and Discord fetches no address that the model wrote. */
const QUIET = { allowed_mentions: { parse: [] }, flags: MessageFlags.SuppressEmbeds };

export function discord(token: string, api?: string): Transport {
  // Direct messages and mentions come with their text, so the privileged intent for message content is not needed.
  const client = new Client({
    intents: [GatewayIntentBits.Guilds, GatewayIntentBits.GuildMessages, GatewayIntentBits.DirectMessages],
    partials: [Partials.Channel],
    rest: api ? { api } : {},
  });
  return {
    limit: 2000,
    escape({ kind, text }) {
      if (kind === "plain") return text.replace(/[\\`*_~|<[]|(?<=^ *)[>#-]/gm, "\\$&");
      // Three backticks would open or end a code block wherever they stand.
      return text.replace(/`{3,}/g, (run) => [...run].join("\u200b"));
    },

    async start(listener) {
      client.on(Events.MessageCreate, (message) => {
        const text = addressed(message);
        if (text !== undefined) listener.onMessage(message.channelId, message.author.id, text);
      });
      client.on(Events.InteractionCreate, (interaction) => {
        if (!interaction.isButton()) return;
        const content = listener.onPress(interaction.channelId, interaction.user.id, interaction.customId);
        interaction.reply({ content, flags: MessageFlags.Ephemeral }).catch(() => {});
      });
      // discord.js reconnects by itself, and reports a disconnection only when it has given up.
      client.on(Events.Error, () => {});
      const stopped = new Promise<void>((_, reject) => {
        client.once(Events.ShardDisconnect, ({ code }) => reject(new Error(`the gateway closed with code ${code}`)));
      });
      await Promise.race([stopped, Promise.all([once(client, Events.ClientReady), client.login(token)])]);
      return { name: client.user?.tag ?? "", stopped };
    },

    async send(chat, blocks, buttons) {
      const row = buttons?.map(({ label, answer, data }) => ({
        type: ComponentType.Button,
        style: STYLES[answer],
        label,
        custom_id: data,
      }));
      const components = row && [{ type: ComponentType.ActionRow, components: row }];
      const body = { ...QUIET, content: blocks.map(markdownOf).join("\n"), components };
      return ((await client.rest.post(Routes.channelMessages(chat), { body })) as APIMessage).id;
    },
    async sendFile(chat, name, data) {
      await client.rest.post(Routes.channelMessages(chat), { body: QUIET, files: [{ name, data }] });
    },
    async removeButtons(chat, message) {
      await client.rest.patch(Routes.channelMessage(chat, message), { body: { ...QUIET, components: [] } });
    },
    stop: () => client.destroy(),
  };
}

/** A message's text, if it is meant for the bot. On a server that takes a mention, or a reply that pings. */
function addressed(message: Message): string | undefined {
  const { id } = message.client.user;
  if (message.author.bot || message.system || (message.inGuild() && !message.mentions.users.has(id))) return undefined;
  return message.content.replace(new RegExp(`<@!?${id}> *`, "g"), "");
}

function markdownOf({ kind, text, language = "" }: Block): string {
  return kind === "code" ? `\`\`\`${language}\n${text}\n\`\`\`` : text;
}
