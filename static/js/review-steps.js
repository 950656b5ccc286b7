// Reviewing step labels: the labelling screen, with the raters' answers beside it.
import { byId, element, pageData, toast } from "./dom.js";
import { bindKeys } from "./keys.js";
import { grouped, labelCommands } from "./label-commands.js";
import { LabelEditor } from "./label-editor.js";
import { answerParts } from "./label-panel.js";
import { differingSteps, labelOf, merge, unlabelled } from "./labels.js";
import { same } from "./same.js";
import { keepingComments, sendBack } from "./send-back.js";
import { takeSide } from "./sides.js";
import { StepDialogs } from "./step-dialogs.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(pageData("steps"));
const count = viewer.steps.length;
/** @type {import("./labels.js").Content[]} */
const sides = pageData("sides");
const rows = [...byId("sides-list").children];
const differing = differingSteps(sides, count);
const editor = new LabelEditor(viewer, pageData("saving"), { sides, merge: keepingComments(merge) });
const comments = () => editor.content.decision.comments;

editor.addEventListener("drawn", () => {
  const { content } = editor;
  const decided = labelOf(content, viewer.index).targets;
  rows.forEach((row, position) => {
    const label = labelOf(sides[position], viewer.index);
    row.querySelector(".said").replaceChildren(...answerParts(label), ...(label.note ? [element("q", { dir: "auto" }, label.note)] : []));
    row.querySelector("button").setAttribute("aria-pressed", String(Boolean(decided) && same(decided, label.targets)));
  });
  if (!decided) byId("step-answers").firstChild.textContent = "To decide";
  byId("step-comment").textContent = comments()[viewer.index] ?? "";
  const left = unlabelled(content, count).length;
  const accepted = sides.some((side) => same(side.steps, content.steps));
  const agreement = differing.length ? "All decided" : sides.length > 1 ? "They agree" : "One rater";
  byId("labelled").textContent = editor.rangeInWords || (left ? `${left} to decide` : agreement);
  byId("submit-words").textContent = accepted ? "Accept" : "Settle";
  byId("submit").classList.toggle("primary", !left);
});

// An undecided step brings up a subgoal that a rater gave it, so that the reviewer's own answer is one key too.
viewer.addEventListener("step", () => {
  if (labelOf(editor.content, viewer.index).targets) return;
  const [target] = sides.flatMap((side) => labelOf(side, viewer.index).targets ?? []);
  if (target) editor.choose(target.subgoal);
});

function jump(backwards) {
  if (!differing.length) return toast("The raters differ on no step.");
  const further = differing.filter((index) => (backwards ? index < viewer.index : index > viewer.index));
  editor.move((further.length ? further : differing).at(backwards ? -1 : 0));
}

function take(position, everywhere) {
  const side = sides[position];
  const whole = { ...editor.content, steps: side.steps, infeasible: side.infeasible };
  editor.editAndGoOn(everywhere ? whole : takeSide(editor.content, sides, side, editor.selected, count));
}

function finish() {
  if (editor.content.decision.send_back.length) editor.decide({ send_back: [] });
  editor.submit("decided");
}

const SIDE_KEYS = ["KeyQ", "KeyW"];
const sideCommands = sides.flatMap((_, position) => {
  const [key, name] = [SIDE_KEYS[position], rows[position].querySelector("b").textContent];
  return [
    { name: `side-${position}`, keys: key ? [key] : [], label: key && `Take ${name}’s answer`, needsSight: true, run: () => take(position, false) },
    { name: `all-${position}`, keys: key ? [`Shift+${key}`] : [], label: key && `Take all of ${name}’s`, run: () => take(position, true) },
  ];
});
const openComment = new StepDialogs(viewer, editor.schedule).text(
  "comment",
  () => comments()[viewer.index] ?? "",
  (text) => editor.decide({ comments: { ...comments(), [viewer.index]: text } }),
);

bindKeys(
  [
    ...grouped("Review", [
      { name: "next-difference", keys: ["KeyJ"], label: "Next step that differs", run: () => jump(false) },
      { name: "previous-difference", keys: ["Shift+KeyJ"], label: "Previous one", run: () => jump(true) },
      ...sideCommands,
      { name: "comment", keys: ["KeyM"], label: "Comment on the step, for sending back", atOnce: true, run: openComment },
      sendBack({
        decision: () => editor.content.decision,
        change: (change) => editor.schedule(() => editor.decide(change)),
        submit: () => editor.schedule(() => editor.submit()),
      }),
      { name: "submit", keys: ["Enter"], label: "Accept or settle, and go to the next", run: finish },
    ]),
    ...labelCommands(viewer, editor),
  ],
  editor.schedule,
);
editor.start();
