// Draws a step's actions in the screenshot's own pixels, so they land right at any size.
import { shape } from "./dom.js";

/**
 * @typedef {{url: string, width: number, height: number}} Screen
 * @typedef {{type: string, words: string, x?: number, y?: number, to_x?: number, to_y?: number, dx?: number,
 *   dy?: number, count?: number, button?: string, unscaled?: boolean}} Action
 */

/** The points that an action touches. @param {Action} action @returns {[number, number][]} */
export function pointsOf({ x, y, to_x, to_y, unscaled }) {
  return unscaled ? [] : [[x, y], [to_x, to_y]].filter(([left, top]) => left != null && top != null);
}

/** @param {Action} action @param {Screen} screen */
export function liesOutside(action, { width, height }) {
  return pointsOf(action).some(([x, y]) => x < 0 || y < 0 || x > width || y > height);
}

/**
 * @param {SVGElement} svg Covers the screenshot exactly.
 * @param {Action[]} actions
 * @param {Screen} screen
 * @param {number} unit Screenshot pixels to one pixel of the window, which keeps markers one size.
 */
export function drawActions(svg, actions, screen, unit) {
  svg.setAttribute("viewBox", `0 0 ${screen.width} ${screen.height}`);
  const marks = actions.map((action, position) => mark(action, actions.length > 1 ? position + 1 : 0, unit));
  svg.replaceChildren(...marks.filter(Boolean));
}

function mark(action, number, unit) {
  const [start, end] = pointsOf(action);
  if (!start) return null;
  const [x, y] = start;
  const parts = [];
  if (end) parts.push(arrow((end[0] - x) / unit, (end[1] - y) / unit), ring(5));
  else if (action.type === "scroll") parts.push(arrow(48 * Math.sign(action.dx ?? 0), 48 * Math.sign(action.dy ?? 0)), ring(5));
  else if (action.type === "move") parts.push("M-12 0H12M0 -12V12");
  else parts.push(ring(21), ring(0.9), action.count > 1 ? ring(26) : "");
  const path = parts.join("");
  const text = [number || "", action.button ?? ""].join(" ").trim();
  return shape(
    "g",
    { class: "mark", "data-type": action.type, transform: `translate(${x} ${y}) scale(${unit})` },
    shape("path", { class: "edge", d: path }),
    shape("path", { class: "ink", d: path }),
    text && shape("text", { x: 19, y: -19 }, text),
  );
}

const ring = (radius) => `M${-radius} 0a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;

function arrow(x, y) {
  const barb = (turn) => {
    const angle = Math.atan2(y, x) + turn;
    return `M${x} ${y}l${-13 * Math.cos(angle)} ${-13 * Math.sin(angle)}`;
  };
  return `M0 0L${x} ${y}${barb(0.5)}${barb(-0.5)}`;
}
