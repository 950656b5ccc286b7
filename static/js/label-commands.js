// The keys and buttons that edit step labels, for raters and reviewers alike.
import { byId } from "./dom.js";
import { labelOf } from "./labels.js";
import { StepDialogs } from "./step-dialogs.js";

const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0].map((digit) => `Digit${digit}`);
const SUBGOAL_KEYS = [...DIGITS, ...DIGITS.map((key) => `Shift+${key}`)];

export const grouped = (group, commands) => commands.map((command) => ({ group, ...command }));

/** @returns {() => void} Opens the dialog. */
function wireErrorTags(dialogs, current, editor) {
  const dialog = byId("errors-dialog");
  const buttons = [...dialog.querySelectorAll("[data-tag]")];
  const tag = (button) => {
    dialogs.onItsStep(() => editor.toggleError(button.dataset.tag));
    dialog.close();
  };
  for (const button of buttons) button.addEventListener("click", () => tag(button));
  dialog.addEventListener("keydown", (event) => {
    const button = buttons[DIGITS.indexOf(event.code.replace("Numpad", "Digit"))];
    if (!button) return;
    event.preventDefault();
    tag(button);
  });
  return () =>
    dialogs.open("errors-dialog", () => {
      for (const button of buttons) button.setAttribute("aria-pressed", String(current().errors.includes(button.dataset.tag)));
    });
}

/**
 * @param {import("./viewer.js").Viewer} viewer
 * @param {import("./label-editor.js").LabelEditor} editor
 * @returns {import("./keys.js").Command[]}
 */
export function labelCommands(viewer, editor) {
  const dialogs = new StepDialogs(viewer, editor.schedule);
  const current = () => labelOf(editor.content, viewer.index);
  const openErrors = wireErrorTags(dialogs, current, editor);
  const openNote = dialogs.text("note", () => current().note, (text) => editor.setNote(text));
  const verdict = (name, key, label) => ({
    name,
    label,
    keys: [key, `Shift+${key}`],
    needsSight: true,
    run: (pressed) => editor.judge(name, pressed.startsWith("Shift")),
  });

  document.addEventListener("click", (event) => {
    const { subgoal, go } = event.target.closest("[data-subgoal], [data-go]")?.dataset ?? {};
    if (subgoal) editor.schedule(() => editor.choose(Number(subgoal)));
    if (go) editor.schedule(() => editor.move(Number(go)));
  });

  return [
    ...grouped("Label the step and move on", [
      verdict("irrelevant", "KeyA", "Irrelevant"),
      verdict("no-progress", "KeyS", "No progress"),
      verdict("progress", "KeyD", "Progress"),
      verdict("completed", "KeyF", "Completed, and on to the next subgoal"),
    ]),
    ...grouped("Subgoals", [
      { name: "choose", keys: SUBGOAL_KEYS, hint: "1 … 0", label: "Choose one (Shift: 11 to 20)", run: (key) => editor.choose(SUBGOAL_KEYS.indexOf(key) + 1) },
      { name: "up", keys: ["ArrowUp"], label: "The one above", repeats: true, run: () => editor.choose(editor.subgoal - 1) },
      { name: "down", keys: ["ArrowDown"], label: "The one below", repeats: true, run: () => editor.choose(editor.subgoal + 1) },
      { name: "stay", keys: ["KeyE"], label: "Stay after the next label, to add a second subgoal (or hold Shift)", run: () => editor.toggleStay() },
      { name: "infeasible", keys: ["KeyX"], label: "Mark it infeasible", run: () => editor.toggleFeasible() },
    ]),
    ...grouped("Edit", [
      { name: "errors", keys: ["KeyT"], label: "Tag an error", atOnce: true, run: openErrors },
      { name: "note", keys: ["KeyN"], label: "Write a note", atOnce: true, run: openNote },
      { name: "clear", keys: ["Backspace", "Delete"], label: "Take the label off", run: () => editor.clear() },
      { name: "undo", keys: ["KeyZ", "Mod+KeyZ"], label: "Undo", run: () => editor.travel("undo") },
      { name: "redo", keys: ["Shift+KeyZ", "Mod+Shift+KeyZ"], label: "Redo", run: () => editor.travel("redo") },
      { name: "widen", keys: ["Shift+ArrowRight"], hint: "⇧ ← →", label: "Select a range", needsSight: true, repeats: true, run: () => editor.extend(viewer.index + 1) },
      { name: "narrow", keys: ["Shift+ArrowLeft"], needsSight: true, repeats: true, run: () => editor.extend(viewer.index - 1) },
      { name: "cancel", keys: ["Escape"], label: "Drop the range", run: () => editor.cancel() },
    ]),
    ...viewer.commands((index) => editor.move(index)),
    { name: "guidelines", keys: ["KeyG"], label: "Guidelines", run: () => byId("guidelines-dialog").showModal() },
  ];
}
