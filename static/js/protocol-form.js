// The protocol editor: reads a chosen file into the text, and goes to a fault's line.
import { byId, toast } from "./dom.js";

const text = /** @type {HTMLTextAreaElement} */ (byId("protocol-text"));
const chooser = /** @type {HTMLInputElement} */ (byId("protocol-file"));

/** @param {File} [file] */
function open(file) {
  if (!file) return;
  if (file.size > Number(chooser.dataset.limit)) return toast(`${file.name} is too large to be a protocol.`);
  const reader = new FileReader(); // Unlike `file.text()`, it follows a byte order mark.
  reader.onerror = () => toast(`${file.name} could not be read.`);
  reader.onload = () => {
    if (reader.result.includes("\ufffd")) return toast(`${file.name} is not UTF-8 text. Save it as that, or paste its text.`);
    text.value = reader.result;
    toast(`Opened ${file.name}. Check it, and save.`);
  };
  reader.readAsText(file);
}

/** @param {number} line */
function select(line) {
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, one) => sum + one.length + 1, 0);
  const whole = text.value;
  text.focus();
  // Selecting does not scroll, and lines wrap, so the text up to the line is measured.
  text.value = whole.slice(0, start);
  const height = text.scrollHeight;
  text.value = whole;
  text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  text.scrollTop = height > text.clientHeight ? height - text.clientHeight / 2 : 0;
}

byId("protocol-open").addEventListener("click", () => chooser.click());
chooser.addEventListener("change", () => {
  open(chooser.files[0]);
  chooser.value = "";
});
const faults = [...document.querySelectorAll("[data-line]")];
for (const fault of faults) fault.addEventListener("click", () => select(Number(fault.dataset.line)));
faults[0]?.click();
