// Time at work on this page: the gaps between inputs, less those long enough to be a break.

const BREAK_MS = 60_000;

let total = 0;
let last = 0; // The page's own opening counts as an input.

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, () => {
    const now = performance.now();
    total += Math.min(now - last, BREAK_MS);
    last = now;
  }, { capture: true, passive: true });
}
document.addEventListener("visibilitychange", () => (last = performance.now()));

export const activeMs = () => Math.round(total);
