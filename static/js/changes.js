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
  let path = "";
  for (let top = 0; top < height; top += BLOCK) {
    const changed = new Uint8Array(columns + 1);
    for (let y = top; y < Math.min(top + BLOCK, height); y++) {
      for (let x = 0, at = 4 * y * width; x < width; x++, at += 4) {
        if (a[at] === b[at] && a[at + 1] === b[at + 1] && a[at + 2] === b[at + 2]) continue;
        const step = Math.max(Math.abs(a[at] - b[at]), Math.abs(a[at + 1] - b[at + 1]), Math.abs(a[at + 2] - b[at + 2]));
        if (step > NOISE) changed[(x / BLOCK) | 0] = 1;
      }
    }
    for (let start = changed.indexOf(1); start >= 0; ) {
      const end = changed.indexOf(0, start);
      path += `M${start * BLOCK} ${top}H${end * BLOCK}v${BLOCK}H${start * BLOCK}z`;
      start = changed.indexOf(1, end);
    }
  }
  return path;
}
