// The labelling screen's keys, buttons and dialogs.
import { byId, pageData, toast } from "./dom.js";
import { bindKeys } from "./keys.js";
import { LabelEditor } from "./label-editor.js";
import { labelOf } from "./labels.js";
import { passUp } from "./pass-up.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(pageData("steps"));
const editor = new LabelEditor(viewer, pageData("saving"));
const { schedule } = editor;

const DIGITS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 0].map((digit) => `Digit${digit}`);
const SUBGOAL_KEYS = [...DIGITS, ...DIGITS.map((key) => `Shift+${key}`)];

// A dialog opens at once, or the keys meant for it would label steps. What it does waits its turn like any key,
// and is done only if its opening had its turn, and so knows the step.
let opening = { step: 0, text: "" };

function openDialog(id, fill) {
  const opened = (opening = { step: 0, text: "" });
  viewer.pause();
  byId(id).showModal();
  schedule(() => {
    opened.step = viewer.index;
    fill(labelOf(editor.content, viewer.index), opened);
  });
}

function onItsStep(work) {
  const opened = opening;
  schedule(() => (opened.step === viewer.index ? work(opened) : toast("This is not saved, since keys before it were not used.")));
}

function openNote() {
  byId("note").value = "";
  openDialog("note-dialog", ({ note }, opened) => {
    opened.text = note + opened.text;
    byId("note").value = opening.text;
  });
}

function openErrors() {
  openDialog("errors-dialog", ({ errors }) => {
    for (const button of tagButtons) button.setAttribute("aria-pressed", String(errors.includes(button.dataset.tag)));
  });
}

function tag(button) {
  onItsStep(() => editor.toggleError(button.dataset.tag));
  byId("errors-dialog").close();
}

const tagButtons = [...byId("errors-dialog").querySelectorAll("[data-tag]")];
for (const button of tagButtons) button.addEventListener("click", () => tag(button));
byId("errors-dialog").addEventListener("keydown", (event) => {
  const button = tagButtons[DIGITS.indexOf(event.code.replace("Numpad", "Digit"))];
  if (!button) return;
  event.preventDefault();
  tag(button);
});

byId("note").addEventListener("input", (event) => {
  opening.text = event.target.value;
  onItsStep(({ text }) => editor.setNote(text));
});
byId("note").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("note-dialog").close();
});

byId("subgoals").addEventListener("click", (event) => {
  const row = event.target.closest("[data-subgoal]");
  if (row) schedule(() => editor.choose(Number(row.dataset.subgoal)));
});

for (const link of document.querySelectorAll("[data-go]")) {
  link.addEventListener("click", () => schedule(() => editor.move(Number(link.dataset.go))));
}

byId("carry-over")?.addEventListener("submit", (event) => {
  if (byId("save-status").dataset.state === "saved") return;
  event.preventDefault();
  toast("Your last keys are not saved yet. Try again once they are.");
});

const verdict = (name, key, label) => ({
  name,
  label,
  keys: [key, `Shift+${key}`],
  needsSight: true,
  run: (pressed) => editor.judge(name, pressed.startsWith("Shift")),
});
const grouped = (group, commands) => commands.map((command) => ({ group, ...command }));

bindKeys(
  [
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
      { name: "submit", keys: ["Enter"], label: "Submit, and open the next run", run: () => editor.submit() },
    ]),
    ...viewer.commands((index) => editor.move(index)),
    passUp,
    { name: "guidelines", keys: ["KeyG"], label: "Guidelines", run: () => byId("guidelines-dialog").showModal() },
  ],
  schedule,
);
editor.start(Viewer.linkedStep());
// Only the page can tell that a draft is untouched: this browser may hold keys that the server has not had.
if (byId("carry-over") && !Object.keys(editor.content.steps).length) byId("carry-over").requestSubmit();
// From here on the draft knows the place. A stale step in the address would send a reload back to it.
if (location.search) viewer.addEventListener("step", () => history.replaceState(null, "", location.pathname), { once: true });
