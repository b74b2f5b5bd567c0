// Chats, message by message, with the template and what it is given.
import { button, el } from "../core/dom.js";
import { pasteMenu, removeButton, textField } from "../core/fields.js";

const ROLES = ["system", "user", "assistant", "tool"];
let templateIsOpen = false;

/** @param {import("./editor.js").Editing} desk */
export function chatEditor(desk) {
  const { inputs, restructure, act } = desk;
  const { chats } = inputs;
  const firstField = (chat) => chats.slice(0, chat).flat().length;
  const body = chats.map((messages, chat) => {
    const addMessage = () => {
      messages.push({ role: messages.at(-1).role === "user" ? "assistant" : "user", content: "" });
      restructure(firstField(chat) + messages.length - 1);
    };
    const remove = (index) => () => {
      if (messages.length > 1) messages.splice(index, 1);
      else chats.splice(chat, 1);
      restructure(Math.max(firstField(chat) + index - 1, 0), "Removed a message");
    };
    const name = (index) => `message ${index + 1}${chats.length > 1 ? ` of chat ${chat + 1}` : ""}`;
    const removable = chats.length > 1 || messages.length > 1;
    return [
      chats.length > 1 && el("div.tv-quiet", {}, `chat ${chat + 1}`),
      messages.map((message, index) => messageLine(desk, message, name(index), removable && remove(index))),
      el("div.tv-bar", {}, button("+ Add message", addMessage, {}, "tv-link")),
    ];
  });
  const addChat = () => (chats.push([{ role: "user", content: "" }]), restructure(firstField(chats.length - 1)));
  const current = () => JSON.stringify(chats.length > 1 ? chats : chats[0], null, 1);
  const use = (text) => act({ type: "paste-chats", text });
  const paste = pasteMenu(
    "Paste JSON",
    "Chat as JSON",
    '[{"role": "user", "content": "Hi"}]',
    { "Use this chat": use },
    current,
  );
  return { body: [body, templateFields(desk)], tools: [paste, button("+ Add chat", addChat)], refuse: paste.refuse };
}

function messageLine({ typed }, message, name, remove) {
  const role = el(
    "select.tv-button",
    { "aria-label": `Role of ${name}`, onchange: () => ((message.role = role.value), typed()) },
    [...new Set([...ROLES, message.role])].map((each) =>
      el("option", { selected: each === message.role, value: each }, each),
    ),
  );
  const isText = !Array.isArray(message.content);
  const shown = isText ? (message.content ?? "") : JSON.stringify(message.content);
  const area = textField(
    `Content of ${name}`,
    shown,
    (value) => ((message.content = value), typed()),
    "Type a message",
  );
  area.readOnly = !isText;
  const others = Object.keys(message).filter((key) => key !== "role" && (key !== "content" || !isText));
  const note = others.length > 0 && el("span.tv-quiet", {}, `Edit its ${others.join(" and ")} under Paste JSON.`);
  return el("div.tv-input.tv-chat-line", {}, role, area, remove && removeButton(name, remove), note);
}

function templateFields({ inputs, typed, act }) {
  const field = (key, placeholder) => {
    const value = inputs[key] ?? "";
    const changed = (text) => ((inputs[key] = text.trim() ? text : null), typed());
    const area = textField(key, typeof value === "string" ? value : JSON.stringify(value), changed, placeholder);
    area.classList.add("tv-source");
    return el("label.tv-labelled", {}, key, area);
  };
  const inUse = ["chat_template", "tools", "chat_template_kwargs"].filter((key) => inputs[key] != null);
  const copy = button("Edit the checkpoint's template", () => act({ type: "template" }), {}, "tv-link");
  const details = el(
    "details.tv-template",
    { open: templateIsOpen || inUse.length > 0, ontoggle: () => (templateIsOpen = details.open) },
    el("summary", {}, "Template, tools and variables"),
    el(
      "div.tv-beside",
      {},
      el(
        "div",
        {},
        field("chat_template", "Empty: the checkpoint's own template"),
        inputs.chat_template == null && copy,
      ),
      el(
        "div",
        {},
        field("tools", '[{"type": "function", "function": {"name": "…"}}]'),
        field("chat_template_kwargs", '{"enable_thinking": false}'),
      ),
    ),
  );
  return details;
}
