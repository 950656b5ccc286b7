// What a reviewer's choices make of two demonstrations. demonstrations/sides.py reads them in the same way.
import { placesOf } from "./demonstration-edits.js";
import { mended } from "./demonstration-lines.js";
import { same } from "./same.js";

/**
 * @typedef {{number: number, text: string, step: number | null, cut: boolean}} Cell
 * @typedef {{cells: (Cell | null)[], matches: boolean}} Row
 * @typedef {{text?: string, cut?: boolean}} Choice An empty text leaves the action out.
 * @typedef {Record<number, Choice>} Choices By the row's number, from 1.
 * @typedef {import("./demonstration-edits.js").Line & {open: "" | "wording" | "cut"}} Result
 */

/** @param {Row} row */
export const differs = ({ cells, matches }) => !matches || cells[0].cut !== cells.at(-1).cut;

/** @param {Row} row @param {number} side @returns {Choice} */
export const taken = ({ cells }, side) => ({ text: cells[side]?.text ?? "", cut: cells[side]?.cut ?? false });

/**
 * @param {Row} row
 * @param {Choice} [choice]
 * @param {number} [leaning] Whose wording a row has if the sides match and nothing was chosen.
 * @returns {Result}
 */
export function resultOf(row, choice = {}, leaning = 0) {
  const cells = row.cells.filter(Boolean);
  const text = choice.text ?? (row.matches ? cells[leaning].text : undefined);
  const cut = choice.cut ?? (cells[0].cut === cells.at(-1).cut ? cells[0].cut : undefined);
  const step = cells.find((cell) => cell.step && cell.text === text)?.step ?? cells.find((cell) => cell.step)?.step;
  const open = text === undefined ? "wording" : cut === undefined ? "cut" : "";
  return { text: text ?? "", cut: Boolean(cut), struck: !text, step, open };
}

/** A side's own actions, with a gap where it has none. @param {Row[]} rows @param {number} side */
export const linesOf = (rows, side) => rows.map((row) => ({ ...taken(row, side), struck: !row.cells[side] }));

/** Whether the choices come to just this side. @param {Row[]} rows @param {Choices} choices @param {number} side */
export function comesTo(rows, choices, side) {
  const kept = (lines) => placesOf(lines).flatMap(({ number, starts }, at) => (number ? [[lines[at].text, starts]] : []));
  return same(kept(rows.map((row, at) => resultOf(row, choices[at + 1], side))), kept(linesOf(rows, side)));
}

/** As it will be stored. @param {Result} result */
export const storedText = (result) => mended(result.text);

/** Two tabs' work on one review, row by row. @returns {import("./autosave.js").Merge} */
export function mergeChoices(base, mine, theirs) {
  let clashes = false;
  const pick = (was, first, second) => {
    clashes ||= !same(first, was) && !same(second, was) && !same(first, second);
    return same(first, was) ? second : first;
  };
  const byRow = (was, first, second) =>
    Object.fromEntries(Object.keys({ ...first, ...second }).map((row) => [row, pick(was[row], first[row], second[row])]).filter(([, value]) => value));
  const merged = (first, second) => {
    const [was, own, other] = [base, first, second].map((content) => content.decision);
    const decision = { ...mine.decision, text: pick(was.text, own.text, other.text), comments: byRow(was.comments, own.comments, other.comments) };
    return { ...first, choices: byRow(base.choices, first.choices, second.choices), decision };
  };
  const both = { mine: merged(mine, theirs), theirs: merged(theirs, mine) };
  return { ...both, clash: clashes ? "some actions" : "" };
}
