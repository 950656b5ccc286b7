// Reviewing answers: the questions screen, with what each rater said under each question.
import { answerCommands, grouped } from "./answer-commands.js";
import { AnswerEditor } from "./answer-editor.js";
import { AnswerScreen } from "./answer-screen.js";
import { byId, pageData, toast } from "./dom.js";
import { bindKeys } from "./keys.js";
import { keepingComments, sendBack } from "./send-back.js";
import { StepDialogs } from "./step-dialogs.js";
import { Viewer } from "./viewer.js";

const screen = new AnswerScreen({ editable: true, sides: pageData("sides") });
const { sheet, viewer, sides, differing } = screen;
const needsSight = sheet.onSteps.length > 0;

const editor = new AnswerEditor(screen, pageData("saving"), keepingComments((...contents) => sheet.merge(...contents)));
const comments = () => editor.content.decision.comments;

editor.addEventListener("drawn", () => {
  const { answers } = editor.content;
  const left = sheet.left(answers).length;
  const gave = (side) => Object.entries(answers).every(([key, answer]) => side.answers[key] === answer);
  const agreement = differing.length ? "All decided" : sides.length > 1 ? "They agree" : "One rater";
  byId("answered").textContent = left ? `${left} to decide` : agreement;
  byId("submit-words").textContent = !left && sides.some(gave) ? "Accept" : "Settle";
  byId("step-comment").textContent = comments()[viewer.index] ?? "";
});

function jump(backwards) {
  if (!differing.length) return toast("The raters differ on no question.");
  const further = sheet.beyond(differing, editor.slot, backwards);
  editor.goTo((further.length ? further : differing).at(backwards ? -1 : 0));
}

/** @param {import("./answer-sheet.js").Side} side */
function take({ rater, answers }) {
  const answer = answers[editor.slot.key];
  if (answer === undefined) toast(`${rater} was not asked this, or not with these options.`);
  else editor.answer(answer);
}

function finish() {
  if (editor.content.decision.send_back.length) editor.decide({ send_back: [] });
  editor.submit("decided");
}

const sideCommands = ["KeyQ", "KeyW"].slice(0, sides.length).flatMap((key, position) => {
  const side = sides[position];
  const takeAll = () => editor.edit(sheet.slots.map((slot) => [slot.key, side.answers[slot.key]]));
  return [
    { name: `side-${position}`, keys: [key], label: `Take ${side.rater}’s answer`, needsSight, run: () => take(side) },
    { name: `all-${position}`, keys: [`Shift+${key}`], label: `Take all of ${side.rater}’s`, run: takeAll },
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
      { name: "next-difference", keys: ["KeyJ"], label: "Next answer that differs", run: () => jump(false) },
      { name: "previous-difference", keys: ["Shift+KeyJ"], label: "Previous one", run: () => jump(true) },
      ...sideCommands,
      sheet.steps && { name: "comment", keys: ["KeyM"], label: "Comment on the step, for sending back", atOnce: true, run: openComment },
      sendBack({
        decision: () => editor.content.decision,
        change: (change) => editor.schedule(() => editor.decide(change)),
        submit: () => editor.schedule(() => editor.submit()),
      }),
      { name: "submit", keys: ["Enter"], label: "Accept or settle, and go to the next", run: finish },
    ]),
    ...answerCommands(screen, editor),
  ],
  editor.schedule,
);
// After the listener of `answerCommands`, which makes the clicked question current.
document.addEventListener("click", (event) => {
  const side = sides[event.target.closest(".rivals [data-side]")?.dataset.side];
  if (side) editor.schedule(() => take(side), { needsSight });
});
editor.start(Viewer.linkedStep());
