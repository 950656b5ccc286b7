// What a reviewer's keys do with the raters' labels.
import { edit, labelOf, setFeasible, unlabelled } from "./labels.js";
import { same } from "./same.js";

/** @typedef {import("./labels.js").Content} Content */

/**
 * Takes one rater's answers on these steps. Feasibility is one answer for a whole subgoal, so taking it also decides
 * the steps on which the raters differ in nothing else.
 * @param {Content} content @param {Content[]} sides @param {Content} side @param {number[]} indexes @param {number} count
 */
export function takeSide(content, sides, side, indexes, count) {
  const targets = indexes.flatMap((index) => labelOf(side, index).targets ?? []);
  const disputed = targets.filter(({ subgoal }) => new Set([content, ...sides].map((one) => one.infeasible.includes(subgoal))).size > 1);
  const ruled = (start) => disputed.reduce((one, { subgoal, feasible }) => setFeasible(one, subgoal, feasible), start);
  const levelled = sides.map(ruled);
  const agreed = unlabelled(content, count).filter((index) =>
    levelled.every((one) => same(labelOf(one, index).targets, labelOf(side, index).targets)),
  );
  return edit(ruled(content), [...indexes, ...(disputed.length ? agreed : [])], ({ note }, index) => {
    const taken = labelOf(side, index);
    return { ...taken, note: taken.note || note };
  });
}
