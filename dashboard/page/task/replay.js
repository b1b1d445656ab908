// The slider that winds an ended task back.
import { h } from "../dom.js";
import { duration } from "../words.js";

const STEPS = 500;
/** A replay takes the task's own time, within these bounds. */
const SECONDS = { least: 5, most: 20 };

export class Replay {
  #button = h("button", {}, "▶ Replay");
  #slider = h("input", { type: "range", min: 0, max: STEPS, value: STEPS, "aria-label": "Time" });
  element = h("div", { class: "replay", hidden: true }, this.#button, this.#slider);
  /** How much of the task is shown, from 0 to 1. */
  #share = 1;
  #length = 0;
  #frame = 0;
  #redraw;

  /** @param {() => void} redraw @param {AbortSignal} signal */
  constructor(redraw, signal) {
    this.#redraw = redraw;
    this.#button.addEventListener("click", () => (this.#frame ? this.#pause() : this.#play()));
    this.#slider.addEventListener("input", () => {
      this.#pause();
      this.#go(this.#slider.valueAsNumber / STEPS);
    });
    signal.addEventListener("abort", () => this.#pause());
  }

  /** The time to show. @param {import("./story.js").Story} story */
  timeIn(story) {
    this.element.hidden = !story.hasEnded || story.lanes.length === 0;
    this.#length = story.now;
    this.#slider.ariaValueText = duration(this.#share * story.now);
    return this.#share * story.now;
  }

  /** @param {number} share */
  #go(share) {
    this.#share = Math.min(share, 1);
    this.#slider.valueAsNumber = this.#share * STEPS;
    this.#redraw();
  }

  #play() {
    const milliseconds = 1000 * Math.min(Math.max(this.#length, SECONDS.least), SECONDS.most);
    const began = performance.now() - (this.#share % 1) * milliseconds;
    const advance = () => {
      this.#go((performance.now() - began) / milliseconds);
      if (this.#share < 1) this.#frame = requestAnimationFrame(advance);
      else this.#pause();
    };
    this.#button.textContent = "❚❚ Pause";
    advance();
  }

  #pause() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.#button.textContent = "▶ Replay";
  }
}
