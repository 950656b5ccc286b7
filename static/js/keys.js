// One table of commands gives a page its keys, its buttons and its `?` list.
// Keys are physical positions (KeyboardEvent.code), so they work on any layout.
import { element } from "./dom.js";

/**
 * @typedef {object} Command
 * @property {string} name A button with `data-command="NAME"` runs it too, and a <kbd> inside that shows its key.
 * @property {string[]} keys Such as "KeyD", "Shift+ArrowRight" or "Mod+KeyZ" (Ctrl or ⌘).
 * @property {string} [label] Its line in the `?` list; without one it is not listed.
 * @property {string} [group] Its heading there.
 * @property {string} [hint] Shown there in place of the keys.
 * @property {boolean} [repeats] Whether holding the key down repeats it.
 * @property {(key: string) => void} run Is given the key that was pressed, or "" for a click.
 */

const NAMES = {
  ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Slash: "/", Backspace: "⌫",
  Shift: "⇧", PageUp: "PgUp", PageDown: "PgDn", Mod: /Mac/.test(navigator.platform) ? "⌘" : "Ctrl",
};

/** What is printed on each key of this keyboard, where the browser tells. @type {Map<string, string>} */
let layout = new Map();

function keyName(key) {
  const printed = (code) => (code.startsWith("Key") && layout.get(code)?.toUpperCase()) || code.replace(/^(Key|Digit)/, "");
  return key === "Shift+Slash" ? "?" : key.split("+").map((code) => NAMES[code] ?? printed(code)).join(" ");
}

/** @param {KeyboardEvent} event */
function keyOf(event) {
  if (event.key === "?") return "Shift+Slash";
  const code = event.code.replace(/^Numpad(\d)/, "Digit$1").replace("NumpadEnter", "Enter");
  const held = [(event.ctrlKey || event.metaKey) && "Mod", event.altKey && "Alt", event.shiftKey && "Shift"];
  return [...held, code].filter(Boolean).join("+");
}

/** Whether the key belongs to a field, a dialog or a focused control. @param {KeyboardEvent} event */
function isTaken(event) {
  const target = /** @type {Element} */ (event.target);
  if (event.defaultPrevented || event.isComposing || document.querySelector("dialog[open]")) return true;
  if (target.closest("dialog")) return false; // It has just closed, and keeps the focus until the next frame.
  if (target.closest("input, textarea, select")) return true;
  return ["Enter", "Space"].includes(event.code) && Boolean(target.closest("a, button, summary"));
}

/** @param {Command[]} commands */
function showHelp(commands) {
  const listed = Map.groupBy(commands.filter((command) => command.label), (command) => command.group ?? "Other");
  const line = (command) =>
    element("p", {}, command.label, element("kbd", { class: "nowrap" }, command.hint ?? keyName(command.keys[0])));
  const sections = [...listed].map(([group, members]) => element("section", {}, element("h3", {}, group), ...members.map(line)));
  const close = element("form", { method: "dialog" }, element("button", {}, "Close", element("kbd", {}, "Esc")));
  const head = element("div", { class: "row spread" }, element("h2", {}, "Keys"), close);
  const body = element("div", { class: "stack" }, head, element("div", { class: "key-list" }, ...sections));
  const dialog = /** @type {HTMLDialogElement} */ (element("dialog", { class: "wide", "aria-label": "Keys" }, body));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * @param {Command[]} pageCommands
 * @param {(work: () => void, command: Command) => void} [schedule] Lets a page hold a command back until it is ready.
 */
export function bindKeys(pageCommands, schedule = (work) => work()) {
  const help = { name: "help", keys: ["Shift+Slash"], label: "This list", run: () => showHelp(commands) };
  const commands = [...pageCommands, help];
  const byKey = new Map(commands.flatMap((command) => command.keys.map((key) => [key, command])));
  const byName = new Map(commands.map((command) => [command.name, command]));

  document.addEventListener("keydown", (event) => {
    const key = keyOf(event);
    const command = byKey.get(key);
    if (!command || isTaken(event)) return;
    event.preventDefault();
    if (!event.repeat || command.repeats) schedule(() => command.run(key), command);
  });

  document.addEventListener("click", (event) => {
    const control = /** @type {Element} */ (event.target).closest("button, summary");
    // A clicked control would keep Enter and Space for itself.
    if (event.detail > 0 && control === document.activeElement && !control.closest("dialog")) control.blur();
    const command = byName.get(control?.dataset.command);
    if (command) schedule(() => command.run(""), command);
  });

  const printKeys = () => {
    for (const hint of document.querySelectorAll("[data-command] kbd")) {
      const key = byName.get(hint.closest("[data-command]").dataset.command)?.keys[0];
      if (key) hint.textContent = keyName(key);
    }
  };
  printKeys();
  navigator.keyboard?.getLayoutMap().then((map) => { layout = map; printKeys(); }, () => {});
}
