// Finds what changed between two screenshots of one size.

const BLOCK = 12;
const NOISE = 28; // JPEG alone moves a channel by less than this.

/** @param {ImageBitmap} bitmap */
function pixels(bitmap) {
  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d", { willReadFrequently: true });
  context.drawImage(bitmap, 0, 0);
  return context.getImageData(0, 0, bitmap.width, bitmap.height).data;
}

/**
 * @param {ImageBitmap} before
 * @param {ImageBitmap} after
 * @returns {string} An SVG path, in screenshot pixels, that covers the changes; empty if there are none.
 */
export function changedArea(before, after) {
  const { width, height } = before;
  const [a, b] = [pixels(before), pixels(after)];
  const columns = Math.ceil(width / BLOCK);
  const rows = Array.from({ length: Math.ceil(height / BLOCK) }, () => new Uint8Array(columns + 1));
  for (let y = 0, at = 0; y < height; y++) {
    const row = rows[(y / BLOCK) | 0];
    for (let x = 0; x < width; x++, at += 4) {
      if (a[at] === b[at] && a[at + 1] === b[at + 1] && a[at + 2] === b[at + 2]) continue;
      const step = Math.max(Math.abs(a[at] - b[at]), Math.abs(a[at + 1] - b[at + 1]), Math.abs(a[at + 2] - b[at + 2]));
      if (step > NOISE) row[(x / BLOCK) | 0] = 1;
    }
  }
  return widened(rows, columns).map(outline).join("");
}

/** With a block of margin, changed text reads as words rather than specks. @param {Uint8Array[]} rows */
function widened(rows, columns) {
  const near = (row, x) => row && (row[x - 1] || row[x] || row[x + 1]);
  return rows.map((row, y) => row.map((_, x) => x < columns && [rows[y - 1], row, rows[y + 1]].some((other) => near(other, x))));
}

/** @param {Uint8Array} row @param {number} y */
function outline(row, y) {
  let path = "";
  for (let start = row.indexOf(1); start >= 0; ) {
    const end = row.indexOf(0, start);
    path += `M${start * BLOCK} ${y * BLOCK}H${end * BLOCK}v${BLOCK}H${start * BLOCK}z`;
    start = row.indexOf(1, end);
  }
  return path;
}
