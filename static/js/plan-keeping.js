// Typing that has not been saved, kept in the browser so that it outlives a reload or a closed tab.

/** @typedef {{base: number, rows: import("./plan-rows.js").Row[]}} Typing */

// Each tab reads its own copy first, so two tabs on one plan do not trade their typing on a reload.
const STORES = [() => sessionStorage, () => localStorage];

/** @param {string} key @param {Typing} typing @returns {boolean} False if the browser's storage is full or turned off. */
export function keep(key, typing) {
  try {
    for (const store of STORES) store().setItem(key, JSON.stringify(typing));
    return true;
  } catch {
    return false;
  }
}

/** @param {string} key @returns {Typing | null} */
export function kept(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key));
  } catch {
    return null;
  }
}

/** Forgets this tab's typing. Another tab's stays. @param {string} key */
export function forget(key) {
  try {
    if (localStorage.getItem(key) === sessionStorage.getItem(key)) localStorage.removeItem(key);
    sessionStorage.removeItem(key);
  } catch {
    // Then nothing was kept.
  }
}
