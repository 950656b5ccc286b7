// A submitted labelling, to look at.
import { byId, pageData } from "./dom.js";
import { bindKeys } from "./keys.js";
import { drawPanel } from "./label-panel.js";
import { labelOf } from "./labels.js";
import { Lanes } from "./lanes.js";
import { Viewer } from "./viewer.js";

const content = pageData("content");
const viewer = new Viewer(pageData("steps"));
const lanes = new Lanes(viewer.steps.length, byId("subgoals").children.length, (step) => viewer.go(step));

viewer.addEventListener("step", () => {
  const subgoal = labelOf(content, viewer.index).targets?.[0]?.subgoal ?? 0;
  lanes.drawCursor([viewer.index], viewer.index, subgoal);
  drawPanel(content, viewer.index, subgoal);
});
lanes.drawLabels(content);
viewer.trackInAddress();
bindKeys(viewer.commands());
viewer.go(Viewer.linkedStep());
