// The replay page: the viewer over a filmstrip.
import { byId, pageData } from "./dom.js";
import { showFilmstrip } from "./filmstrip.js";
import { bindKeys } from "./keys.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(pageData("steps"));

const firstDrawn = new Promise((resolve) => ["shown", "failed"].forEach((outcome) => viewer.addEventListener(outcome, resolve)));
firstDrawn.then(() => setTimeout(showFilmstrip, 30, viewer));

const label = byId("label-link");
bindKeys([
  ...viewer.commands(),
  ...(label ? [{ name: "label", keys: ["Enter"], label: "Label this run", run: () => label.click() }] : []),
]);
viewer.trackInAddress();
viewer.go(Viewer.linkedStep());
