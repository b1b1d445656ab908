// A card for each loop with `until`: its rounds, and a number that its judge prints.
import { get } from "../api.js";
import { h, onClick, show } from "../dom.js";
import { empty } from "../parts.js";
import { number } from "../words.js";
import { plot } from "./plot.js";
import { seriesIn } from "./series.js";
import { plainText } from "./terminal.js";

/**
 * @import { JudgedRound, Loop, Rounds } from "../types.js"
 * @import { Controls, Scene } from "./page.js"
 */

/** @param {Loop} loop @param {boolean} isOver The task is. */
function standingOf({ round, cap, ended }, isOver) {
  if (round === null) return isOver ? "never begun" : "not begun";
  if (ended) return `ended with round ${number(round)}`;
  return `${isOver ? "stopped in " : ""}round ${number(round)} of at most ${number(cap)}`;
}

export class Loops {
  element = h("div", "stack");
  /** @type {{ rounds: JudgedRound[], series: ReturnType<typeof seriesIn> }[]} */ #loops = [];
  /** By loop, the name of the series that the user has picked. @type {string[]} */ #picked = [];
  #isFinal = false;

  /** @param {Controls} controls */
  constructor(controls) {
    onClick(this.element, "series", (name, button) => {
      this.#picked[Number(button.dataset.loop)] = name;
      controls.redraw();
    });
  }

  /** Returns whether there may be news. @param {import("./story.js").Story} story */
  async read(story) {
    if (!story.status.loops || this.#isFinal) return false;
    const { hasEnded } = story;
    /** @type {Rounds} */
    const { loops, more } = await get(`tasks/${story.status.id}/rounds`);
    this.#loops = loops.map(({ rounds }) => ({ rounds, series: seriesIn(rounds) }));
    this.#isFinal = hasEnded && !more;
    return true;
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { loops = [] } = scene.story.status;
    show(
      this.element,
      loops.map((loop, index) => this.#card(scene, loop, index)),
    );
  }

  /** @param {Scene} scene @param {Loop} loop @param {number} index */
  #card({ moment }, loop, index) {
    const { rounds, series } = this.#loops[index] ?? { rounds: [], series: new Map() };
    const isPast = (/** @type {JudgedRound} */ round) => !moment.isReplay || (round.time ?? 0) <= moment.time;
    const latest = rounds.findLast(isPast);
    const name = series.has(this.#picked[index]) ? this.#picked[index] : [...series.keys()][0];
    const points = series.get(name);
    const pick = (/** @type {string} */ each) =>
      h("button", { "data-series": each, "data-loop": index, "aria-pressed": String(each === name) }, each);
    const title = `Loop over ${loop.variable}`;
    const standing = moment.isReplay
      ? latest && `round ${number(latest.round)} judged`
      : standingOf(loop, moment.isOver);
    return h(
      "section",
      { class: "card loop", "aria-label": title },
      h("header", {}, h("h2", {}, title), h("small", {}, standing), h("div", "buttons", [...series.keys()].map(pick))),
      points
        ? plot(points, points.filter(isPast), (this.element.parentElement?.clientWidth ?? 0) - 2, name)
        : empty("A number that its judge prints is plotted here.", 'echo "residual $r"'),
      latest &&
        h(
          "p",
          "said",
          h("b", {}, latest.subtask),
          " ",
          h("code", {}, plainText(latest.text).trim().split("\n").at(-1)),
        ),
    );
  }
}
