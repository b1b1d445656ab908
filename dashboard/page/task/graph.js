// The graph's card.
import { h, show, svg } from "../dom.js";
import { lookOf } from "../parts.js";
import { describe, Fold } from "./fold.js";
import { isSmall, layOut, STACKED_BELOW, UNFOLDED_MAX } from "./layout.js";
import { agentStyle } from "./paint.js";
import { DONE, RUNNING, STATES } from "./story.js";

/**
 * @import { Box } from "./layout.js"
 * @import { Controls, Scene } from "./page.js"
 */

const CELL_LEGENDS = {
  open: ["done", "running", "waiting", "to redo", "failed", "skipped", "reused"],
  over: ["done", "not run", "unfinished", "failed", "skipped", "reused"],
};

/** @param {Box} from @param {Box} to */
function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width, from.y + from.height / 2, to.x, to.y + to.height / 2];
  const bend = Math.min((x2 - x1) / 2, 60);
  return svg("path", { d: `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}` });
}

/** @param {Box} from @param {Box} to */
function downwardEdge(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width / 2, from.y + from.height, to.x + to.width / 2, to.y];
  const bend = Math.min((y2 - y1) / 2, 30);
  return svg("path", { d: `M${x1} ${y1}C${x1} ${y1 + bend} ${x2} ${y2 - bend} ${x2} ${y2}` });
}

/** @param {Box} box */
const placeOf = (box) => `left: ${box.x}px; top: ${box.y}px; width: ${box.width}px; height: ${box.height}px`;

/** @param {Scene} scene @param {Box} box */
function single(scene, box) {
  const { story, moment } = scene;
  const [subtask] = box.subtasks;
  const { kind, rule } = story.graph.subtasks[subtask];
  if (kind === "junction")
    return h("div", { class: "box junction", style: placeOf(box), title: "Inputs that many share" });
  if (kind === "placeholder") {
    const words = h(
      "span",
      {},
      h("b", {}, `${story.graph.rules[rule].name}[…]`),
      h("small", {}, moment.isOver ? "never known" : "not known yet"),
    );
    return h("div", { class: "box single placeholder", style: placeOf(box) }, words);
  }
  const state = moment.states[subtask];
  const lane = moment.lanes[subtask];
  const { sign, tone } = lookOf(STATES[state]);
  const attributes = {
    class: `box single ${STATES[state].replace(" ", "-")} ${tone}`,
    style: `${placeOf(box)}; ${agentStyle(lane)}`,
    title: describe(scene, subtask),
    "aria-label": describe(scene, subtask),
    "aria-pressed": String(subtask === scene.subtask),
    "data-subtask": subtask,
  };
  const note = state === DONE || state === RUNNING ? story.lanes[lane].agent : STATES[state];
  return h(
    "button",
    attributes,
    h("i", {}, sign),
    h("span", {}, h("b", {}, story.nameOf(subtask)), h("small", {}, note)),
  );
}

export class GraphCard {
  #edges = h("div");
  #singles = h("div");
  #foldsLayer = h("div");
  #sheet = h("div", "sheet", this.#edges, this.#singles, this.#foldsLayer);
  #window = h("div", "window", this.#sheet);
  #legend = h("ul", "legend");
  #toggle = h("button");
  #controls;
  /** The user's choice, if any. @type {boolean | undefined} */ #folded;
  /** What the layout was made for. */ #key = "";
  /** @type {Box[]} */ #boxes = [];
  /** @type {Fold[]} */ #folds = [];
  /** @type {Box | undefined} */ #chosen;

  /** @param {Controls} controls */
  constructor(controls) {
    this.#controls = controls;
    const field = h("input", { type: "search", placeholder: "Find a subtask", "aria-label": "Find a subtask" });
    const search = h("div", { role: "search" }, field);
    field.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !field.value.trim()) return;
      field.setCustomValidity(
        controls.find(field.value.trim(), event.shiftKey ? -1 : 1) ? "" : "No subtask has such a name.",
      );
      field.reportValidity();
    });
    field.addEventListener("input", () => field.setCustomValidity(""));
    this.#toggle.addEventListener("click", () => {
      this.#folded = this.#folds.length === 0;
      controls.redraw();
    });
    const header = h("header", {}, h("h2", {}, "Graph"), h("div", "buttons", search, this.#toggle));
    this.element = h("section", { class: "card graph", "aria-label": "Graph" }, header, this.#window, this.#legend);
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { graph } = scene.story;
    const room = this.#window.clientWidth - 36;
    const key = `${graph.edition} ${room} ${this.#folded}`;
    if (key !== this.#key) this.#layOut(scene, room);
    this.#key = key;
    show(
      this.#singles,
      this.#boxes.filter((box) => box.subtasks.length === 1).map((box) => single(scene, box)),
    );
    for (const fold of this.#folds) fold.draw(scene);
    const states = CELL_LEGENDS[scene.moment.isOver ? "over" : "open"];
    show(
      this.#legend,
      states.map((state) => h("li", {}, h("i", `key cell-${state.replace(" ", "-")}`), state)),
    );
    this.#chosen = this.#boxes.find((box) => box.subtasks.includes(scene.subtask ?? -1));
  }

  /** Scrolls the graph, and not the page, to the subtask that is open. */
  revealChosen() {
    const { clientWidth, clientHeight } = this.#window;
    const box = this.#chosen;
    if (box) this.#window.scrollTo(box.x + (box.width - clientWidth) / 2, box.y + (box.height - clientHeight) / 2);
  }

  /** @param {Scene} scene @param {number} room */
  #layOut({ story: { graph } }, room) {
    const isHuge = graph.subtasks.length > UNFOLDED_MAX;
    const { boxes, width, height } = layOut(graph, isHuge || (this.#folded ?? !isSmall(graph, room)), room);
    this.#boxes = boxes;
    this.#sheet.style.cssText = `width: ${width}px; height: ${height}px`;
    const join = room < STACKED_BELOW ? downwardEdge : edge;
    const edges = boxes.flatMap((box) => [...box.parents].map((parent) => join(parent, box)));
    this.#edges.replaceChildren(svg("svg", { width, height, "aria-hidden": "true" }, edges));
    this.#folds = boxes.filter((box) => box.subtasks.length > 1).map((box) => new Fold(box, this.#controls));
    for (const { element, box } of this.#folds) element.style.cssText = placeOf(box);
    this.#foldsLayer.replaceChildren(...this.#folds.map((fold) => fold.element));

    const isFolded = this.#folds.length > 0;
    this.#legend.hidden = !isFolded;
    this.#toggle.textContent = isFolded ? "Unfold" : "Fold loops";
    this.#toggle.hidden =
      isHuge || (!isFolded && graph.subtasks.length <= graph.rules.length && this.#folded === undefined);
  }
}
