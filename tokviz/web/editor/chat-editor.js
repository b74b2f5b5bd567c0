// Chats, message by message.
import { button, el } from "../core/dom.js";
import { pasteMenu } from "../core/fields.js";
import { callsOf, fieldCount, functionOf, messageFields } from "./message-fields.js";
import { templateFields } from "./template-fields.js";

/**
 * @import { Editing } from "./editor.js"
 * @import { Message } from "./message-fields.js"
 */

/** @param {Editing} editing */
export function chatEditor(editing) {
  const { inputs, restructure, act } = editing;
  /** @type {Message[][]} */
  const chats = inputs.chats;
  /** How many text areas come before a message. @param {number} chat @param {number} index */
  const first = (chat, index) =>
    [...chats.slice(0, chat).flat(), ...(chats[chat] ?? []).slice(0, index)].reduce(
      (n, each) => n + fieldCount(each),
      0,
    );
  const body = chats.map((messages, chat) => {
    const add = () => (messages.push(nextMessage(messages)), restructure(first(chat, messages.length - 1)));
    /** @param {number} index */
    const remove = (index) => {
      if (messages.length > 1) messages.splice(index, 1);
      else chats.splice(chat, 1);
      restructure(Math.max(first(chat, index) - 1, 0), "Removed a message");
    };
    const lines = messages.map((message, index) =>
      messageFields(editing, message, {
        name: `message ${index + 1}${chats.length > 1 ? ` of chat ${chat + 1}` : ""}`,
        first: first(chat, index),
        remove: chats.length > 1 || messages.length > 1 ? () => remove(index) : null,
      }),
    );
    return [
      chats.length > 1 && el("div.tv-quiet", {}, `chat ${chat + 1}`),
      lines.flat(2),
      el("div.tv-bar", {}, button("+ Add message", add, {}, "tv-link")),
    ];
  });
  const addChat = () => (chats.push([{ role: "user", content: "" }]), restructure(first(chats.length - 1, 0)));
  const paste = pasteMenu(
    "Paste JSON",
    "Chat as JSON",
    '[{"role": "user", "content": "Hi"}]',
    { "Use this chat": (text) => act({ type: "paste-chats", text }) },
    () => JSON.stringify(chats.length > 1 ? chats : chats[0], null, 1),
  );
  const calls = () => chats.flat().flatMap(callsOf).map(functionOf);
  const declare = () => ((inputs.tools = schemas(calls())), restructure(null, "Declared the tools"));
  const declaring = calls().length > 0 && button("Declare the tools that are called", declare, {}, "tv-link");
  return {
    body: [body, templateFields(editing, declaring)],
    tools: [paste, button("+ Add chat", addChat)],
    refuse: paste.refuse,
  };
}

/** A result for the first call that has none, or else the other side's turn. @param {Message[]} messages */
function nextMessage(messages) {
  const asker = messages.findLastIndex(({ role }) => role !== "tool");
  const call = callsOf(messages[asker] ?? {})[messages.length - 1 - asker];
  if (call)
    return { role: "tool", content: "", name: functionOf(call).name, ...(call.id && { tool_call_id: call.id }) };
  return { role: ["user", "tool"].includes(messages.at(-1)?.role) ? "assistant" : "user", content: "" };
}

/** A schema for each tool, from the arguments that it is called with. @param {Message[]} functions */
function schemas(functions) {
  /** @param {unknown} value */
  const typeOf = (value) => (Array.isArray(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value);
  return Array.from(
    Map.groupBy(functions, ({ name }) => name),
    ([name, calls]) => {
      const given = calls.flatMap((call) =>
        typeof call.arguments === "object" ? Object.entries(call.arguments ?? {}) : [],
      );
      const properties = Object.fromEntries(
        given.map(([key, value]) => [key, { type: typeOf(value), description: key }]),
      );
      return { type: "function", function: { name, description: name, parameters: { type: "object", properties } } };
    },
  );
}
