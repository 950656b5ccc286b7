// The replay page: the viewer over a filmstrip.
import { byId, element, pageData } from "./dom.js";
import { bindKeys } from "./keys.js";
import { Viewer } from "./viewer.js";

const viewer = new Viewer(pageData("steps"));
const strip = byId("filmstrip");

function buildFilmstrip() {
  const frames = viewer.steps.map(({ index, actions, before, after }) => {
    const screen = before ?? after;
    const words = actions.map((action) => action.words).join(", ");
    return element(
      "button",
      { type: "button", tabindex: -1, title: words, "data-index": index },
      screen && element("img", { loading: "lazy", alt: "", src: `${screen.url}/thumbnail` }),
      element("span", {}, element("b", {}, String(index)), ` ${words}`),
    );
  });
  strip.replaceChildren(...frames);
  markCurrent();
  viewer.addEventListener("step", markCurrent);
}

function markCurrent() {
  const frame = strip.children[viewer.index - 1];
  strip.querySelector("[aria-current]")?.removeAttribute("aria-current");
  frame.setAttribute("aria-current", "step");
  // By the page rather than by the frame, so that most keys repaint nothing here.
  const left = frame.offsetLeft - strip.scrollLeft;
  if (left < 0 || left + frame.offsetWidth > strip.clientWidth) strip.scrollLeft = frame.offsetLeft - frame.offsetWidth;
}

strip.addEventListener("click", (event) => {
  const frame = event.target.closest("[data-index]");
  if (!frame) return;
  viewer.pause();
  viewer.go(Number(frame.dataset.index));
});

// Thumbnails wait, so that they do not hold up the first screenshot.
const built = new AbortController();
for (const outcome of ["shown", "failed"]) {
  const build = () => {
    built.abort();
    setTimeout(buildFilmstrip, 30);
  };
  viewer.addEventListener(outcome, build, { signal: built.signal });
}

const label = byId("label-link");
bindKeys([
  ...viewer.commands(),
  ...(label ? [{ name: "label", keys: ["Enter"], label: "Label this run", run: () => label.click() }] : []),
]);
viewer.go(Viewer.linkedStep());
