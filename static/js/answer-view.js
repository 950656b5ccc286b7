// Submitted answers, to look at.
import { AnswerScreen } from "./answer-screen.js";
import { pageData } from "./dom.js";
import { bindKeys } from "./keys.js";
import { Viewer } from "./viewer.js";

const answers = pageData("answers");
const screen = new AnswerScreen();
const { viewer } = screen;

viewer.addEventListener("step", () => screen.draw(answers));
document.addEventListener("click", (event) => {
  const step = event.target.closest("[data-go]")?.dataset.go;
  if (step) viewer.go(Number(step));
});
viewer.trackInAddress();
bindKeys([...viewer.commands(), screen.guidelinesCommand()]);
viewer.go(Viewer.linkedStep());
