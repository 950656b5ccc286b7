// The labelling screen.
import { byId, pageData, toast } from "./dom.js";
import { bindKeys } from "./keys.js";
import { labelCommands } from "./label-commands.js";
import { LabelEditor } from "./label-editor.js";
import { unlabelled } from "./labels.js";
import { passUp } from "./pass-up.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(pageData("steps"));
const editor = new LabelEditor(viewer, pageData("saving"));

editor.addEventListener("drawn", () => {
  const count = viewer.steps.length;
  const left = unlabelled(editor.content, count).length;
  byId("labelled").textContent = editor.rangeInWords || `${count - left} of ${count} labelled`;
  byId("submit").classList.toggle("primary", !left);
});

byId("carry-over")?.addEventListener("submit", (event) => {
  if (byId("save-status").dataset.state === "saved") return;
  event.preventDefault();
  toast("Your last keys are not saved yet. Try again once they are.");
});

const submit = { name: "submit", keys: ["Enter"], label: "Submit, and go to the next", run: () => editor.submit("labelled") };
bindKeys([...labelCommands(viewer, editor), submit, passUp], editor.schedule);
editor.start();
// Only the page can tell that a draft is untouched: this browser may hold keys that the server has not had.
if (byId("carry-over") && !Object.keys(editor.content.steps).length) byId("carry-over").requestSubmit();
