// The Team page: copying a new link, and asking before someone loses access.
import { ask, byId } from "./dom.js";

/** @param {HTMLInputElement} link @param {HTMLElement} button */
function offerCopy(link, button) {
  // The page answered a POST. Reloading must not make another link.
  history.replaceState(null, "", byId("invite").getAttribute("action"));
  link.select();
  link.addEventListener("focus", () => link.select());
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(link.value);
    } catch {
      // Over plain HTTP there is no clipboard API.
      link.select();
      if (!document.execCommand("copy")) return;
    }
    button.textContent = "Copied";
  });
}

/** @param {HTMLFormElement} form */
function askFirst(form) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button");
    const choice = await ask(form.dataset.confirm, form.dataset.detail, [button.textContent, "Cancel"], 1);
    if (choice === 0) form.submit();
    else button.focus();
  });
}

if (byId("link")) offerCopy(/** @type {HTMLInputElement} */ (byId("link")), byId("copy"));
document.querySelectorAll("form[data-confirm]").forEach(askFirst);
