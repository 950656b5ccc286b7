// What a reviewer's keys do with the raters' labels.
import { edit, labelOf, merge, setFeasible, unlabelled } from "./labels.js";
import { same } from "./same.js";

/** @typedef {import("./labels.js").Content} Content */

/**
 * Takes one rater's answers on these steps. Feasibility is one answer for a whole subgoal, so taking it also decides
 * the steps on which the raters differ in nothing else.
 * @param {Content} content @param {Content[]} sides @param {Content} side @param {number[]} indexes @param {number} count
 */
export function takeSide(content, sides, side, indexes, count) {
  const targets = indexes.flatMap((index) => labelOf(side, index).targets ?? []);
  const disputed = targets.filter(({ subgoal }) => new Set(sides.map((one) => one.infeasible.includes(subgoal))).size > 1);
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

/** As `merge`, keeping both tabs' comments too. */
export function mergeReviews(base, mine, theirs) {
  const merged = merge(base, mine, theirs);
  const both = (was = "", ours = "", others = "") => (others === was || others === ours ? ours : ours === was ? others : `${ours}\n${others}`);
  const [before, own, other] = [base, mine, theirs].map((content) => content.decision);
  const steps = Object.keys({ ...own.comments, ...other.comments });
  const comments = Object.fromEntries(steps.map((step) => [step, both(before.comments[step], own.comments[step], other.comments[step])]));
  const decision = { ...own, comments, text: both(before.text, own.text, other.text) };
  return { ...merged, mine: { ...merged.mine, decision }, theirs: { ...merged.theirs, decision } };
}
