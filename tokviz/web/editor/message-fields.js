// One message of a chat: its role and content, and an assistant's reasoning and tool calls.
import { button, el } from "../core/dom.js";
import { removeButton, textField } from "../core/fields.js";
import { contentFields, hasOtherParts, textCount } from "./content-fields.js";
import { pictureAdders } from "./picture-fields.js";

/**
 * @import { Editing } from "./editor.js"
 * @typedef {Record<string, any>} Message
 */

const ROLES = ["system", "user", "assistant", "tool"];
const REASONING_KEYS = ["reasoning_content", "reasoning", "thinking"];
const EDITED = ["role", "content", "tool_calls", "name", "tool_call_id", ...REASONING_KEYS];

/** @param {Message} message */
const reasoningKeys = (message) => REASONING_KEYS.filter((key) => typeof message[key] === "string");

/** @param {Message} message @returns {Message[]} */
export const callsOf = ({ tool_calls }) =>
  Array.isArray(tool_calls) ? tool_calls.filter((call) => call && typeof call === "object") : [];

/** @param {Message} call @returns {Message} */
export const functionOf = (call) => (call.function && typeof call.function === "object" ? call.function : call);

/** How many text areas a message has. @param {Message} message */
export const fieldCount = (message) =>
  textCount(message) + Math.min(reasoningKeys(message).length, 1) + 2 * callsOf(message).length;

/**
 * @param {Editing} editing
 * @param {Message} message
 * @param {{name: string, first: number, remove: ?(() => void)}} place `first` counts the text areas before it.
 */
export function messageFields(editing, message, { name, first, remove }) {
  const { restructure } = editing;
  const caret = first + Math.min(reasoningKeys(message).length, 1);
  const choose = (/** @type {{target: HTMLSelectElement}} */ { target }) => {
    message.role = target.value;
    restructure(caret);
  };
  const role = el(
    "select.tv-button",
    { "aria-label": `Role of ${name}`, onchange: choose },
    [...new Set([...ROLES, message.role])].map((each) =>
      el("option", { selected: each === message.role, value: each }, each),
    ),
  );
  const content = contentFields(editing, message, name);
  const others = Object.keys(message).filter(
    (key) => !EDITED.includes(key) || (key === "content" && hasOtherParts(message)),
  );
  const note = others.length > 0 && el("span.tv-quiet", {}, `Edit its ${others.join(" and ")} under Paste JSON.`);
  const line = el("div.tv-input.tv-chat-line", {}, role, content, remove && removeButton(name, remove), note);
  const links = [
    ...(editing.takesPictures ? pictureAdders(editing, message, name, line, caret) : []),
    ...(message.role === "assistant" ? additions(editing, message, name, first) : []),
  ];
  return [
    reasoningLine(editing, message, name),
    line,
    callsOf(message).map((call, index) => callLine(editing, message, call, `call ${index + 1} of ${name}`)),
    links.length > 0 && el("div.tv-bar.tv-additions", {}, links),
  ];
}

/** @param {Editing} editing @param {Message} message @param {string} name @param {number} first */
function additions({ restructure, inputs }, message, name, first) {
  const addReasoning = () => ((message[REASONING_KEYS[0]] = ""), restructure(first));
  const addCall = () => {
    // Some templates demand an id of nine letters and digits.
    const id = `call${String(inputs.chats.flat().flatMap(callsOf).length + 1).padStart(5, "0")}`;
    message.tool_calls = [...callsOf(message), { type: "function", id, function: { name: "", arguments: {} } }];
    restructure(first + fieldCount(message) - 2);
  };
  /** @param {string} what @param {() => void} add */
  const link = (what, add) => button(`+ ${what}`, add, { "aria-label": `Add ${what} to ${name}` }, "tv-link");
  return [reasoningKeys(message).length === 0 && link("reasoning", addReasoning), link("tool call", addCall)];
}

/** @param {Editing} editing @param {Message} message @param {string} name */
function reasoningLine({ typed, restructure }, message, name) {
  const keys = reasoningKeys(message);
  if (!keys.length) return null;
  /** @param {string} value */
  const changed = (value) => (keys.forEach((key) => (message[key] = value)), typed());
  const remove = () => (keys.forEach((key) => delete message[key]), restructure(null, "Removed reasoning"));
  return el(
    "div.tv-input.tv-chat-line",
    {},
    el("span.tv-part", { title: keys[0] }, "reasoning"),
    textField(`Reasoning of ${name}`, message[keys[0]], changed, "What the assistant thinks before it answers"),
    removeButton(`the reasoning of ${name}`, remove),
  );
}

/** @param {Editing} editing @param {Message} message @param {Message} call @param {string} name */
function callLine({ typed, restructure }, message, call, name) {
  const called = functionOf(call);
  const note = el("span.tv-quiet", { role: "status" });
  /** @param {string} text */
  const show = (text) =>
    (note.textContent = parsed(text) === text ? "This is not JSON, so it is passed as a string." : "");
  const isHalfTyped = typeof called.arguments === "string" && parsed(called.arguments) === called.arguments;
  const text = isHalfTyped ? called.arguments : JSON.stringify(called.arguments ?? {});
  show(text);
  /** @param {string} value */
  const changed = (value) => ((called.arguments = parsed(value)), show(value), typed());
  const remove = () => {
    message.tool_calls = callsOf(message).filter((each) => each !== call);
    if (!message.tool_calls.length) delete message.tool_calls;
    message.content ??= "";
    restructure(null, "Removed a tool call");
  };
  /** @param {string} value */
  const renamed = (value) => ((called.name = value), typed());
  return el(
    "div.tv-input.tv-chat-line.tv-call",
    {},
    el("span.tv-part", {}, "calls"),
    textField(`Tool of ${name}`, String(called.name ?? ""), renamed, "The tool's name"),
    textField(`Arguments of ${name}`, text, changed, '{"city": "Oslo"}'),
    removeButton(name, remove),
    note,
  );
}

/** The value of JSON, or else the text itself. @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
