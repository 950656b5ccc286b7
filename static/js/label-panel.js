// The plan and the current step's answers, beside the screenshot.
import { byId, element } from "./dom.js";
import { completedSubgoals, labelOf, targetInWords, verdictOf } from "./labels.js";

/**
 * @param {import("./labels.js").Content} content
 * @param {number} step
 * @param {number} subgoal 0 for none.
 */
export function drawPanel(content, step, subgoal) {
  const label = labelOf(content, step);
  const completed = completedSubgoals(content);
  for (const row of byId("subgoals").querySelectorAll("[data-subgoal]")) {
    const number = Number(row.dataset.subgoal);
    const state = content.infeasible.includes(number) ? "infeasible" : completed.has(number) ? "completed" : "";
    if (row.dataset.state !== state) row.dataset.state = state;
    if (row.hasAttribute("aria-current") === (number === subgoal)) continue;
    if (number === subgoal) row.setAttribute("aria-current", "true");
    else row.removeAttribute("aria-current");
    if (number === subgoal) requestAnimationFrame(() => bringUp(row));
  }

  byId("step-answers").replaceChildren(...answerParts(label));
  byId("step-note").textContent = label.note;
}

/** In a plan too long for its box, the subgoals to come matter more than those behind. */
function bringUp(row) {
  const list = byId("subgoals");
  list.scrollTop = row.offsetTop - Math.min(24, Math.max(0, list.clientHeight - row.offsetHeight));
}

/** A step's label in words, with its marks and tags. @param {import("./labels.js").StepLabel} label */
export function answerParts({ targets, errors }) {
  const answer = (verdict, words) => element("span", { class: "answer" }, element("i", { class: `swatch ${verdict}` }), words);
  const answers = targets?.map((target) => answer(verdictOf(target), targetInWords(target))) ?? [];
  if (targets?.length === 0) answers.push(answer("irrelevant", "Irrelevant"));
  if (!targets) answers.push(element("span", { class: "muted" }, "Not labelled"));
  const tagName = (tag) => document.querySelector(`[data-tag="${CSS.escape(tag)}"] span`)?.textContent ?? tag;
  return [...answers, ...errors.map((tag) => element("span", { class: "chip warning" }, tagName(tag)))];
}
