// The timeline: a lane for each subgoal and one for irrelevant steps, with a cell for each step.
import { byId, clamp, element } from "./dom.js";
import { differingSteps, labelOf, verdictOf } from "./labels.js";

export class Lanes {
  #root = byId("lanes");
  #cells = byId("lane-cells");
  #columns;
  #subgoals;
  #sides;
  /** The label that each column was last drawn from. */
  #drawn = [];

  /**
   * @param {number} steps
   * @param {number} subgoals
   * @param {(step: number, subgoal: number | null, extending: boolean) => void} onPick A press, or a drag from it.
   * @param {import("./labels.js").Content[]} [sides] Raters whose marks share a step's cells until it is decided.
   */
  constructor(steps, subgoals, onPick, sides = []) {
    this.#sides = sides;
    this.#subgoals = subgoals;
    const tick = steps <= 30 ? 1 : steps <= 100 ? 5 : 10;
    this.#columns = Array.from({ length: steps }, (_, position) =>
      element("div", { "data-step": position + 1, "data-tick": (position + 1) % tick === 0 && position + 1 }),
    );
    for (const index of differingSteps(sides, steps)) this.#columns[index - 1].classList.add("differs");
    this.#cells.append(...this.#columns);
    this.#root.style.setProperty("--steps", steps);
    this.#root.style.setProperty("--lanes", subgoals + 1);
    this.#root.classList.toggle("crowded", subgoals > 12);

    const pick = (event, extending) => {
      const box = this.#cells.getBoundingClientRect();
      const lane = Math.ceil(((event.clientY - box.top) / box.height) * (subgoals + 1));
      const step = clamp(Math.ceil(((event.clientX - box.left) / box.width) * steps), 1, steps);
      onPick(step, lane >= 1 && lane <= subgoals ? lane : null, extending);
    };
    const track = byId("lane-track");
    track.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || event.offsetY > track.clientHeight) return;
      this.#cells.setPointerCapture(event.pointerId);
      pick(event, event.shiftKey);
    });
    track.addEventListener("pointermove", (event) => this.#cells.hasPointerCapture(event.pointerId) && pick(event, true));
  }

  /** @param {import("./labels.js").Content} content */
  drawLabels(content) {
    this.#columns.forEach((column, position) => {
      const label = labelOf(content, position + 1);
      if (label === this.#drawn[position]) return;
      this.#drawn[position] = label;
      column.replaceChildren(...(label.targets ? this.#marks(label) : this.#sideMarks(position + 1)));
      column.classList.toggle("unlabelled", !label.targets);
      column.classList.toggle("remarked", Boolean(label.errors.length || label.note));
    });
  }

  #marks({ targets }) {
    if (targets?.length === 0) return [this.#mark(this.#subgoals + 1, "irrelevant", false)];
    return targets?.map((target) => this.#mark(target.subgoal, verdictOf(target), !target.feasible)) ?? [];
  }

  /** Each rater has a strip of the lane, the first at the top. */
  #sideMarks(index) {
    return this.#sides.flatMap((side, position) =>
      this.#marks(labelOf(side, index)).map((mark) => {
        mark.classList.add("side-mark");
        mark.style.setProperty("--side", position);
        mark.style.setProperty("--sides", this.#sides.length);
        return mark;
      }),
    );
  }

  #mark(lane, verdict, infeasible) {
    const mark = element("i", { class: `swatch ${verdict}${infeasible ? " infeasible" : ""}`, "data-lane": lane });
    mark.style.gridRow = lane;
    return mark;
  }

  /** @param {number[]} selected @param {number} step @param {number} subgoal 0 for none. */
  drawCursor(selected, step, subgoal) {
    const [cursor, lane] = [byId("lane-cursor"), byId("lane-current")];
    cursor.style.setProperty("--first", selected[0]);
    cursor.style.setProperty("--span", selected.length);
    lane.hidden = !subgoal;
    lane.style.setProperty("--lane", subgoal);
    this.#root.querySelector("[aria-current]")?.removeAttribute("aria-current");
    byId("lane-names").children[subgoal - 1]?.setAttribute("aria-current", "true");
    if (this.#columns.length > 150) this.#columns[step - 1].scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}
