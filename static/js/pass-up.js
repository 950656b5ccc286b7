// Skipping or flagging, on any work screen that includes annotate/pass_up.html.
import { byId } from "./dom.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("pass-up"));

dialog.addEventListener("change", () => (byId("pass-up-text").required = dialog.querySelector("form").reason.value === "other"));

/** @type {import("./keys.js").Command} */
export const passUp = { name: "pass-up", keys: ["KeyK"], label: "Skip or flag", atOnce: true, run: () => dialog.showModal() };
