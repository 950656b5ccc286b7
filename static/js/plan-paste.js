// Turns a pasted list, or cells copied from a spreadsheet, into subgoals.

/** @typedef {{text: string, app: string}} Pasted */

// A bullet or a number needs a space after it, so that "-5 degrees" and "3.5 inches" stay whole.
const MARKER = /^(?:[-*+–—]\s+(?:\[[ xX]?\]\s+)?|[•◦▪‣·・●○]\s*|(?:step|subgoal)\s*\d+\s*[.:)]\s*|\(?\d{1,3}(?:\)\s*|[.:]\s+|[、．）]\s*|\.(?=\p{L}))|\(?[a-z]\)\s+)/iu;
const ONLY_MARKER = /^(?:\(?\d{1,3}[.)]?|[-*•◦▪·#]|no\.?)$/i;
const TEXT_HEADING = /^(?:sub-?goals?|text)$/i;
const APP_HEADING = /^app(?:lication)?s?$/i;

/** @param {string} text @param {string[]} apps The task's applications. @returns {Pasted[]} */
export function parsePasted(text, apps) {
  const clean = text.replace(/\r\n?/g, "\n").replaceAll("\0", "");
  const rows = /\S *\t/.test(clean) ? fromCells(cellsOf(clean), apps) : fromLines(clean);
  return rows.filter((row) => row.text);
}

/** @param {string} text @returns {Pasted[]} */
function fromLines(text) {
  const lines = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const items = [];
  let inList = false;
  for (const [position, line] of lines.entries()) {
    const introduces = position === 0 && /[:：]$/.test(line) && MARKER.test(lines[1] ?? "");
    if (MARKER.test(line)) {
      inList = true;
      items.push(line.replace(MARKER, ""));
    } else if (inList) {
      items[items.length - 1] += ` ${line}`; // An item that was wrapped.
    } else if (!introduces) {
      items.push(line);
    }
  }
  return items.map((item) => ({ text: item, app: "" }));
}

/** A spreadsheet quotes a cell that holds a line break. @param {string} text @returns {string[][]} */
function cellsOf(text) {
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^\t\n]*))(\t|\n|$)/g)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).replace(/\s*\n\s*/g, " ").trim());
    if (end !== "\t") rows.push([]);
  }
  return rows.filter((cells) => cells.some(Boolean));
}

/** @param {string[][]} table @param {string[]} apps @returns {Pasted[]} */
function fromCells(table, apps) {
  const rows = table.map((cells) => (cells.length > 1 && ONLY_MARKER.test(cells[0]) ? cells.slice(1) : cells));
  const known = new Set(apps.map((app) => app.toLowerCase()));
  const namesApps = (column) => rows.filter((cells) => APP_HEADING.test(cells[column]) || known.has(cells[column]?.toLowerCase())).length;
  const [textAt, appAt] = namesApps(0) > namesApps(1) ? [1, 0] : [0, 1];
  return rows
    .map((cells) => ({ text: (cells[textAt] ?? "").replace(MARKER, ""), app: cells[appAt] ?? "" }))
    .filter((row, position) => position > 0 || !(TEXT_HEADING.test(row.text) || APP_HEADING.test(row.app)));
}
