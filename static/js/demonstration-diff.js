// Draws a review: each side's actions and cuts in aligned rows, and the result beside them.
import { differs, linesOf, storedText, taken } from "./demonstration-choices.js";
import { placesOf } from "./demonstration-edits.js";
import { setText } from "./demonstration-list.js";
import { words } from "./demonstration-words.js";
import { byId, element, shape } from "./dom.js";

/**
 * @typedef {import("./demonstration-choices.js").Row} Row
 * @typedef {import("./demonstration-choices.js").Result} Result
 * @typedef {import("./demonstration-edits.js").Place} Place
 * @typedef {{name: string, isWhole: boolean, defects: Record<number, string[]>}} Side
 */

export class DiffList {
  /** @type {HTMLElement[]} */ #items;
  /** What each row was last drawn with. @type {string[]} */ #drawn = [];
  #rows;
  #cursor = shape("rect", { class: "cursor", y: 0, width: 1, height: 10 });

  /** @param {Row[]} rows @param {Side[]} sides */
  constructor(rows, sides) {
    this.#rows = rows;
    const columns = sides.map((side, position) => {
      const cells = rows.map((row) => sideCell(row, side, position));
      bracket(cells, placesOf(linesOf(rows, position)));
      return cells;
    });
    this.#items = rows.map((row, at) => {
      const result = line("result", element("button", { class: "group", "data-row": "cut", tabindex: -1, title: "Cut or join here" }));
      return element("li", { class: differs(row) ? "pair differs" : "pair", "data-at": at }, ...columns.map((cells) => cells[at]), result);
    });
    byId("lines").replaceChildren(...this.#items);
    byId("overview").setAttribute("viewBox", `0 0 ${rows.length || 1} 10`);
  }

  /** @param {number} at */
  resultCell(at) {
    return /** @type {HTMLElement} */ (this.#items[at].lastElementChild);
  }

  /** @param {Result[]} results @param {Place[]} places @param {Record<number, string>} comments */
  draw(results, places, comments) {
    results.forEach((result, at) => {
      const state = JSON.stringify([result, comments[at + 1]]);
      if (state !== this.#drawn[at]) this.#drawRow(at, result, comments[at + 1]?.trim());
      this.#drawn[at] = state;
    });
    bracket(results.map((_, at) => this.resultCell(at)), places);
    const marks = (name, isMarked) => shape("path", { class: name, d: results.map((one, at) => (isMarked(one, at) ? `M${at} 2h1V8h-1z` : "")).join("") });
    const all = shape("path", { class: "even", d: `M0 2H${results.length}V8H0z` });
    byId("overview").replaceChildren(all, marks("odd", (_, at) => differs(this.#rows[at])), marks("flawed", (one) => one.open), this.#cursor);
  }

  /** @param {number} at @param {boolean} centred */
  select(at, centred) {
    byId("lines").querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.#items[at]?.setAttribute("aria-current", "true");
    this.#items[at]?.scrollIntoView({ block: centred ? "center" : "nearest" });
    this.#cursor.setAttribute("x", at);
  }

  #drawRow(at, result, comment) {
    const [row, item, cell] = [this.#rows[at], this.#items[at], this.resultCell(at)];
    const gap = element("span", { class: "words gap" }, result.open ? "To decide" : "Left out");
    cell.replaceChildren(
      ...[...cell.children].slice(0, 2),
      result.struck ? gap : words(storedText(result), row.cells.some((one) => one?.text === storedText(result)) ? undefined : row.cells.find(Boolean).text),
      ...(result.open === "cut" ? [element("p", { class: "flaw" }, "Cut above this, or not?")] : []),
      ...(comment ? [element("p", { class: "flaw comment", dir: "auto" }, comment)] : []),
    );
    item.classList.toggle("open", Boolean(result.open));
    row.cells.forEach((one, side) => {
      const { text, cut } = taken(row, side);
      const isTaken = differs(row) && !result.open && (row.matches || result.text === text) && (!one || result.cut === cut);
      item.children[side].classList.toggle("taken", isTaken);
    });
  }
}

const line = (name, group, ...rest) => element("div", { class: `line ${name}` }, group, element("span", { class: "number" }), ...rest);

/** @param {Row} row @param {Side} side @param {number} position */
function sideCell(row, side, position) {
  const [own, other] = [row.cells[position], row.cells[1 - position]];
  const cutsAlone = own?.cut && other && !other.cut;
  const cell = line(
    cutsAlone ? "side-of cuts-alone" : "side-of",
    element("span", { class: "group" }),
    own ? words(own.text, other?.text) : element("span", { class: "words gap" }, "No action"),
    ...(side.defects[own?.number] ?? []).map((message) => element("p", { class: "flaw" }, message)),
  );
  if (differs(row)) Object.assign(cell, { title: `Take this, from ${side.name}` }).dataset.side = position;
  return cell;
}

/** Numbers a column, and draws its groups. @param {HTMLElement[]} cells @param {Place[]} places */
function bracket(cells, places) {
  let inside = false;
  cells.forEach((cell, at) => {
    const { number, group, starts, ends } = places[at];
    setText(cell.children[0], starts ? String(group) : "");
    setText(cell.children[1], number ? String(number) : "");
    cell.classList.toggle("starts", starts);
    cell.classList.toggle("ends", ends);
    cell.classList.toggle("outside", !number && !inside);
    if (number) inside = !ends;
  });
}
