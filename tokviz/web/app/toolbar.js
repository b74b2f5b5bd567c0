// Share, Export and large type.
import { button, copyButton, el, fill } from "../core/dom.js";
import { menu, menuItem } from "../core/fields.js";
import { recall, remember } from "../core/storage.js";

export function shareMenu(act) {
  const node = menu("Share", [], () => {
    fill(node.panel, el("p.tv-quiet", {}, "Making the link…"));
    act({ type: "share", address: location.origin + location.pathname });
  });
  /** Show the server's answer: a link, or why there is none. */
  node.answer = ({ link, refusal, note }) => {
    const saveFile = button("Download the case file", () => act({ type: "export", what: "case" }));
    if (!link) return fill(node.panel, el("p", {}, refusal), el("div.tv-bar", {}, saveFile));
    const field = el("input.tv-field", {
      readonly: "",
      value: link,
      "aria-label": "Link",
      onfocus: () => field.select(),
    });
    fill(
      node.panel,
      el("p", {}, note),
      field,
      el(
        "div.tv-bar",
        {},
        copyButton(() => link, "Copy link"),
        saveFile,
      ),
    );
  };
  return node;
}

export function exportMenu(act) {
  const save = (title, note, what) => menuItem(title, note, () => (node.close(), act({ type: "export", what })));
  const picker = el("input", {
    type: "file",
    hidden: "",
    "aria-label": "Case file or recording",
  });
  picker.addEventListener("change", () => {
    const [file] = picker.files;
    if (!file) return;
    if (file.size > 20e6) return act({ type: "open", name: file.name, content: null });
    const reader = new FileReader();
    reader.onload = () => act({ type: "open", name: file.name, content: reader.result.split(",")[1] ?? "" });
    reader.readAsDataURL(file);
    picker.value = "";
  });
  const node = menu("Export", [
    save("Explore's views, as HTML", "one file that needs no server", "html"),
    save("The token table, as CSV", "one line for each cell", "csv"),
    save("The script, as Python", "rebuilds this batch", "python"),
    save("The case, as JSON", "opens again here or in the terminal", "case"),
    el("hr"),
    menuItem("Open a case file…", "or a recording from tokviz run --save", () => (node.close(), picker.click())),
  ]);
  node.append(picker);
  return node;
}

/** The browser remembers the choice, since it belongs to the screen and not to the case. */
export function largeTypeButton(root) {
  const set = (isOn) => {
    root.classList.toggle("tv-large", isOn);
    node.setAttribute("aria-pressed", String(isOn));
    remember("localStorage", "tokviz-large", isOn ? "1" : "");
  };
  const about = { "aria-label": "Aa: large type", title: "Large type, for a projector" };
  const node = button("Aa", () => set(!root.classList.contains("tv-large")), about);
  set(Boolean(recall("localStorage", "tokviz-large")));
  return node;
}

/** Hand the browser a file that the server sent in base64. */
export function saveFile({ name, content }) {
  const url = URL.createObjectURL(new Blob([Uint8Array.from(atob(content), (character) => character.charCodeAt(0))]));
  el("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}
