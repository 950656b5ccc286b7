// Says, before a plan is saved or approved, how much labelling it would send back.
import { csrfToken } from "./dom.js";

const PAUSE_MS = 200;

/**
 * @param {string} url
 * @param {HTMLElement} place
 * @returns {(edit: {base: number, subgoals: object[], same: string[]} | null) => void} Null clears it.
 */
export function forecaster(url, place) {
  let latest = 0;
  const ask = async (edit) => {
    try {
      const headers = { "Content-Type": "application/json", "X-CSRFToken": csrfToken() };
      const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(edit), redirect: "error" });
      if (response.ok) return (await response.json()).said;
    } catch {
      // Said below, like any other failure.
    }
    return "The steps that would return could not be counted.";
  };
  return (edit) => {
    clearTimeout(latest);
    const turn = setTimeout(async () => {
      const said = edit ? await ask(edit) : "";
      if (turn === latest) place.textContent = said;
    }, PAUSE_MS);
    latest = turn;
  };
}
