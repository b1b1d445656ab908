// A box of many subtasks, each a cell on a canvas.
import { h, show } from "../dom.js";
import { lookOf } from "../parts.js";
import { number } from "../words.js";
import { cellsPerRow } from "./layout.js";
import { agentColour, blank, colour, cross, disc, showTip } from "./paint.js";
import { DONE, FAILED, NOT_RUN, REUSED, RUNNING, SKIPPED, STATES, TO_REDO, UNFINISHED, WAITING } from "./story.js";

/**
 * @import { Box } from "./layout.js"
 * @import { Controls, Scene } from "./page.js"
 */

/** Around the cells, for the marks that are larger than one. */
const MARGIN = 5;
/** So many of a state stand out from cells that are too small for a shape. */
const ENLARGED_MAX = 200;

/** `step[3]: running on ann`. @param {Scene} scene @param {number} subtask */
export function describe({ story, moment }, subtask) {
  const state = moment.states[subtask];
  const agent = state === RUNNING || state >= FAILED ? story.lanes[moment.lanes[subtask]]?.agent : "";
  return `${story.nameOf(subtask)}: ${STATES[state]}${agent && state !== REUSED ? ` on ${agent}` : ""}`;
}

/**
 * Each state has a shape of its own.
 * @param {CanvasRenderingContext2D} pen @param {number} state @param {number} lane
 * @param {number} x @param {number} y Its middle. @param {number} side
 */
function paintCell(pen, state, lane, x, y, side) {
  const half = side / 2;
  const isUntouched = state === WAITING || state === NOT_RUN;
  if (state === DONE || isUntouched || state === SKIPPED) {
    const width = isUntouched ? Math.max(Math.round(side / 3), 1) : side;
    const height = state === SKIPPED ? Math.max(side / 5, 1) : width;
    pen.fillStyle = state === DONE ? agentColour(lane) : colour(isUntouched ? "faint" : "quiet");
    pen.fillRect(x - width / 2, y - height / 2, width, height);
  } else if (state === REUSED) {
    pen.fillStyle = colour("quiet");
    pen.beginPath();
    pen.moveTo(x - half, y + half);
    pen.lineTo(x + half, y + half);
    pen.lineTo(x + half, y - half);
    pen.fill();
  } else if (state === RUNNING) {
    pen.fillStyle = agentColour(lane);
    disc(pen, x, y, half);
    pen.fillStyle = colour("card");
    disc(pen, x, y, half / 2);
  } else {
    pen.strokeStyle = colour(state === UNFINISHED ? "warn" : "bad");
    pen.lineWidth = Math.max(side / 6, 1);
    if (state === FAILED) cross(pen, x, y, half - 1);
    else pen.strokeRect(x - half + 1, y - half + 1, side - 2, side - 2);
  }
}

export class Fold {
  #canvas;
  #tally = h("small");
  #spoken = h("span", { class: "spoken", "aria-live": "polite" });
  /** The cell that the keyboard is on. */
  #cursor = 0;
  /** @type {Scene | undefined} */ #scene;

  /** @param {Box} box @param {Controls} controls */
  constructor(box, controls) {
    this.box = box;
    this.#canvas = h("canvas", {
      tabindex: 0,
      role: "application",
      "aria-label": `The subtasks of ${box.title}. The arrow keys move, and Enter opens.`,
    });
    const loops = box.loops && h("span", { title: "Its subtasks wait on each other" }, " ↻");
    const title = h(
      "header",
      {},
      h("b", { title: box.title }, box.title),
      h("small", {}, `× ${number(box.subtasks.length)}`, loops),
    );
    this.element = h("div", "box fold", title, this.#canvas, this.#tally, this.#spoken);
    this.#listen(controls);
  }

  /** @param {Scene} scene */
  draw(scene) {
    this.#scene = scene;
    const { states, lanes } = scene.moment;
    const { subtasks, cell } = this.box;
    const perRow = cellsPerRow(this.box);
    const pen = blank(
      this.#canvas,
      perRow * cell + 2 * MARGIN,
      Math.ceil(subtasks.length / perRow) * cell + 2 * MARGIN,
    );
    const side = cell - (cell >= 9 ? 2 : cell >= 4 ? 1 : 0);
    const middleOf = (/** @type {number} */ index) => [
      MARGIN + (index % perRow) * cell + side / 2,
      MARGIN + Math.floor(index / perRow) * cell + side / 2,
    ];
    const paint = (/** @type {number} */ index, /** @type {number} */ size) => {
      const [x, y] = middleOf(index);
      paintCell(pen, states[subtasks[index]], lanes[subtasks[index]], x, y, size);
    };

    /** @type {number[][]} */
    const byState = STATES.map(() => []);
    subtasks.forEach((subtask, index) => byState[states[subtask]].push(index));
    for (const state of [WAITING, NOT_RUN, SKIPPED, REUSED, DONE])
      for (const index of byState[state]) paint(index, side);
    for (const state of [TO_REDO, UNFINISHED, RUNNING, FAILED]) {
      for (const index of byState[state]) paint(index, byState[state].length > ENLARGED_MAX ? side : Math.max(side, 8));
    }

    const ringed = document.activeElement === this.#canvas ? this.#cursor : subtasks.indexOf(scene.subtask ?? -1);
    if (ringed >= 0) {
      const [x, y] = middleOf(ringed);
      pen.strokeStyle = colour("text");
      pen.lineWidth = 2;
      pen.strokeRect(x - side / 2 - 2, y - side / 2 - 2, side + 4, side + 4);
    }
    const counts = [DONE, RUNNING, FAILED, TO_REDO, UNFINISHED, REUSED, SKIPPED, WAITING, NOT_RUN].filter(
      (state) => byState[state].length > 0,
    );
    const isRoomy = this.box.width >= 100 * counts.length;
    const tally = (/** @type {number} */ state) => {
      const count = number(byState[state].length);
      return h(
        "span",
        { title: STATES[state] },
        isRoomy ? `${count} ${STATES[state]}` : `${lookOf(STATES[state]).sign} ${count}`,
      );
    };
    show(this.#tally, counts.map(tally));
  }

  /** @param {MouseEvent} event @returns {number} The cell's position, or -1. */
  #under({ offsetX, offsetY }) {
    const [column, row] = [offsetX, offsetY].map((offset) => Math.floor((offset - MARGIN) / this.box.cell));
    const index = row * cellsPerRow(this.box) + column;
    return column >= 0 && column < cellsPerRow(this.box) && index in this.box.subtasks ? index : -1;
  }

  /** @param {Controls} controls */
  #listen(controls) {
    const canvas = this.#canvas;
    const { subtasks } = this.box;
    const redraw = () => this.#scene && this.draw(this.#scene);
    canvas.addEventListener("pointermove", (event) => {
      const index = this.#under(event);
      showTip(event, index >= 0 && this.#scene ? describe(this.#scene, subtasks[index]) : "");
    });
    canvas.addEventListener("pointerleave", (event) => showTip(event));
    canvas.addEventListener("click", (event) => {
      if (this.#under(event) >= 0) controls.choose(subtasks[(this.#cursor = this.#under(event))]);
    });
    canvas.addEventListener("focus", redraw);
    canvas.addEventListener("blur", () => {
      showTip({ clientX: 0, clientY: 0 });
      redraw();
    });
    canvas.addEventListener("keydown", (event) => {
      const row = cellsPerRow(this.box);
      const step = {
        ArrowLeft: -1,
        ArrowRight: 1,
        ArrowUp: -row,
        ArrowDown: row,
        Home: -Infinity,
        End: Infinity,
        Enter: 0,
      }[event.key];
      if (step === undefined || !this.#scene) return;
      event.preventDefault();
      if (step === 0) return controls.choose(subtasks[this.#cursor]);
      this.#cursor = Math.max(Math.min(this.#cursor + step, subtasks.length - 1), 0);
      this.#spoken.textContent = describe(this.#scene, subtasks[this.#cursor]);
      const { left, bottom } = canvas.getBoundingClientRect();
      showTip({ clientX: left, clientY: bottom }, this.#spoken.textContent);
      redraw();
    });
  }
}
