// Reads and spells a demonstration's lines. `parse` follows demonstrations/lines.py, and a test holds them together.
import { pageData } from "./dom.js";

/**
 * @typedef {object} Parsed
 * @property {string} verb In its proper spelling if it is known; empty if there is none.
 * @property {string} rest
 * @property {string} written The verb as the line has it.
 * @property {number} count
 * @property {string[]} faults
 * @property {string | null} clean Its proper spelling, where that is certain.
 */

/** @type {{verbs: string[], spellings: Record<string, string>}} */
const { verbs, spellings } = pageData("editor-data");

const COUNT = /^([1-9][0-9]{0,2}) ?[x×] ?(?=[`A-Z])/;
const HEADS = [/^(`?)([A-Za-z]+[ -][A-Za-z]+)(?![\w-])(`?)/, /^(`?)([A-Za-z_]+)(?![\w-])(`?)/];
const TICKED = /^`([^`]{1,40})`/u;
const POINT = /-?[\d.]+, *-?[\d.]+/;
const MANNER = /\b(from|to|at|with the \w+ button|times|holding .*)\b/g;
const BULLET = /^\s*(?:[-*•]|\d+[.)])\s+/;

const letters = (text) => text.replace(/[ _-]/g, "").toUpperCase();

export const compose = (verb, rest) => (rest ? `\`${verb}\` ${rest}` : `\`${verb}\``);

/** @param {string} line @returns {Parsed} */
export function parse(line) {
  const counted = COUNT.exec(line.trim());
  const text = line.trim().slice(counted?.[0].length ?? 0);
  const [count, faults] = counted ? [Number(counted[1]), ["count"]] : [1, []];
  for (const pattern of HEADS) {
    const head = pattern.exec(text);
    const verb = head && spellings[letters(head[2])];
    if (!verb) continue;
    const [whole, opened, written, closed] = head;
    let rest = text.slice(whole.length).trim();
    if (opened && !closed && rest.split("`").length === 2) rest = rest.replace("`", "").trim();
    if (written !== verb) faults.push("misspelt-verb");
    if (!opened || !closed) faults.push("backticks");
    return { verb, rest, written, count, faults, clean: counted ? null : compose(verb, rest) };
  }
  const [whole = "", verb = ""] = TICKED.exec(text) ?? [];
  faults.push(verb ? "unknown-verb" : "no-verb");
  return { verb, rest: text.slice(whole.length).trim(), written: verb, count, faults, clean: null };
}

/** The line with its certain faults mended. @param {string} text */
export function mended(text) {
  const { faults, clean } = parse(text);
  return faults.length && clean ? clean : text;
}

/** Whether the line points at coordinates alone, as one from a run does. @param {string} text */
export function lacksTarget(text) {
  const { verb, rest } = parse(text);
  return /CLICK$|_TO$/.test(verb) && POINT.test(rest) && !/\p{L}/u.test(rest.replace(MANNER, ""));
}

/** A line as it is typed, without backticks. @param {string} text */
export function toTyped(text) {
  const { verb, rest, clean } = parse(text);
  return clean ? `${verb} ${rest}` : text;
}

/** @param {string} typed */
export function fromTyped(typed) {
  const { verb, clean } = parse(typed);
  if (verb) return clean ?? typed.trim();
  // "drag the file" means DRAG_TO, and "w" alone WAIT.
  const [, word, rest] = /^(\S*)\s*(.*)$/s.exec(typed.trim());
  const meant = rest ? verbsStartingWith(word) : completions(word).slice(0, word ? 1 : 0);
  return meant.length === 1 ? compose(meant[0], rest) : typed.trim();
}

/** The verbs whose first word this is, such as KEY_DOWN and KEY_UP. @param {string} word */
export const verbsStartingWith = (word) => verbs.filter((verb) => verb.startsWith(`${word.toUpperCase()}_`));

/** The verbs that this could be the start or the initials of. @param {string} typed */
export function completions(typed) {
  const start = letters(typed);
  const initials = (verb) => verb.replace(/([A-Z])[A-Z]*_?/g, "$1");
  return verbs.filter((verb) => letters(verb).startsWith(start) || spellings[start] === verb || initials(verb) === start);
}

/**
 * Reads pasted text: a JSON list of actions or of groups, or else one action a line with empty lines between groups.
 * @param {string} pasted
 * @returns {{text: string, cut?: boolean}[]}
 */
export function readList(pasted) {
  const groups = jsonGroups(pasted) ?? pasted.trim().split(/\n\s*\n/).map((group) => group.split("\n"));
  return groups.flatMap((group, number) =>
    group
      .map((text) => fromTyped(text.replace(BULLET, "")))
      .filter(Boolean)
      .map((text, position) => (number && !position ? { text, cut: true } : { text })),
  );
}

function jsonGroups(pasted) {
  try {
    const list = JSON.parse(pasted);
    if (!list.flat().every((text) => typeof text === "string")) return null;
    return list.some(Array.isArray) ? list.map((group) => [group].flat()) : [list];
  } catch {
    return null;
  }
}
