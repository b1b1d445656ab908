// The timeline's card: its ruler, names and legend, and zooming and pointing.
import { h, onClick, show } from "../dom.js";
import { empty, remark } from "../parts.js";
import { counted, duration, size } from "../words.js";
import { Geometry, paintLanes } from "./lanes.js";
import { agentStyle, blank, showTip } from "./paint.js";
import { outcomeAt } from "./story.js";
import { movesOf } from "./turns.js";

/** @import { Scene, Controls } from "./page.js" */

const TICK_STEPS = [
  0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200,
  21_600, 43_200, 86_400, 604_800,
];
const TICK_GAP = 90;
const MARKER_GAP = 30;
const SPAN_MIN = 0.005;
/** There, each name stands above its lane. The style sheet has the same width. */
const NARROW = matchMedia("(width < 600px)");
const NAME_ROOM = 18;
const LEGEND = [
  ["done", "run"],
  ["running", "running"],
  ["wasted", "wasted"],
  ["transfer", "transfer"],
  ["stay", "idle"],
  ["loss", "agent lost"],
  ["reshuffle", "reshuffle"],
  ["checkpoint", "checkpoint"],
];

/** @param {Scene} scene */
function legendOf({ story, moment }) {
  const hasCheckpoints = [...story.runs.values()].some((run) => run.checkpoints);
  return LEGEND.filter(([kind]) => (kind === "running" ? !moment.isOver : kind !== "checkpoint" || hasCheckpoints)).map(
    ([kind, text]) => h("li", {}, h("i", `key ${kind}`), text),
  );
}

/** Up to the forecast and the deadline, unless they are so far off that little else would show. @param {Scene} scene */
function wholeSpan({ story }) {
  const { forecast, deadline } = story.status;
  const end = story.hasEnded ? story.now : Math.max(story.now, Math.min(forecast ?? 0, 4 * story.now));
  return 1.02 * Math.max(deadline && deadline < 1.5 * end ? Math.max(deadline, end) : end, SPAN_MIN);
}

/** @param {Geometry} at */
function ticksOf(at) {
  const least = at.timeAt(TICK_GAP) - at.from;
  const step = TICK_STEPS.find((one) => one >= least) ?? least;
  const ticks = [];
  for (let count = Math.ceil(at.from / step); count * step < at.to; ++count) ticks.push(count * step);
  const name = (/** @type {number} */ time) =>
    step < 1 || time < 60
      ? `${Number(time.toFixed(3))}s`
      : step < 60 && time >= 3600
        ? `${duration(time)}${Math.round(time % 60)}s`
        : duration(time).replace(/00[sm]$/, "");
  return { ticks, name };
}

/** Those too close to tell apart share a button, which steps through them. @param {Geometry} at @param {Scene} scene */
function markersOf(at, { story, moment, reshuffle }) {
  /** @type {{ x: number, first: number, last: number }[]} */
  const groups = [];
  story.reshuffles.forEach((mark, index) => {
    const x = at.x(mark.time);
    if (x < 0 || x > at.width || mark.time > moment.time) return;
    const group = groups.at(-1);
    if (group && x - group.x < MARKER_GAP) group.last = index;
    else groups.push({ x, first: index, last: index });
  });
  const chosen = reshuffle ? story.reshuffles.indexOf(reshuffle) : -1;
  return groups.map(({ x, first, last }) => {
    const isChosen = first <= chosen && chosen <= last;
    const shown = isChosen ? chosen : first;
    const attributes = {
      class: `marker ${first < last ? "several" : ""}`,
      style: `left: ${x}px`,
      "data-reshuffle": isChosen && chosen < last ? chosen + 1 : first,
      "aria-pressed": String(isChosen),
      "aria-label": `Reshuffle ${shown + 1}`,
      title: `${story.reshuffles[shown].reason}${first < last ? ` (and ${last - first} more)` : ""}`,
    };
    return h("button", attributes, shown + 1);
  });
}

/** @param {Geometry} at @param {Scene} scene */
function flagsOf(at, { story }) {
  const flag = (/** @type {string} */ name, /** @type {number | null} */ time) =>
    time &&
    at.x(time) > 0 &&
    at.x(time) <= at.width &&
    h("span", { class: `flag ${name}`, style: `left: ${at.x(time)}px` }, name);
  const { forecast, deadline } = story.status;
  const isCrowded = forecast && deadline && Math.abs(at.x(forecast) - at.x(deadline)) < 60;
  return [flag("deadline", deadline), !story.hasEnded && !isCrowded && flag("forecast", forecast)];
}

/** @param {Geometry} at @param {Scene} scene */
function namesOf(at, { story, moment }) {
  return story.lanes.map(({ agent }, lane) => {
    const { state = "", cores = 0 } = moment.standings[lane] ?? {};
    const isShunned = state !== "lost" && moment.shunned.some((one) => one.agent === agent);
    const note = state === "member" ? counted(cores, "core") : moment.isOver && state === "left" ? "" : state;
    return h(
      "li",
      {
        class: isShunned ? "shunned" : state,
        style: `height: ${at.heights[lane] + at.gap}px; ${agentStyle(lane)}`,
        title: agent,
      },
      h("b", {}, agent),
      h("small", {}, isShunned ? "shunned" : note),
    );
  });
}

/** @param {Scene} scene */
function calloutOf(scene) {
  const { story, moment, reshuffle } = scene;
  if (!reshuffle && moment.isOver) return h("p", "remark", "There was no reshuffle.");
  if (!reshuffle)
    return h("p", "remark", "No reshuffle so far. One follows when an agent joins, leaves, is lost or slows down.");
  return [
    h("span", "marker", story.reshuffles.indexOf(reshuffle) + 1),
    h(
      "p",
      {},
      h("b", {}, `Reshuffle at ${duration(reshuffle.time)}: `),
      `${reshuffle.reason}. `,
      movesOf(scene, reshuffle),
    ),
  ];
}

export class Timeline {
  #canvas = h("canvas", {
    tabindex: 0,
    role: "img",
    "aria-label": "Each agent's runs over time. Plus and minus zoom, the arrow keys pan, and 0 shows all.",
  });
  #plot = h("div", "plot", this.#canvas);
  #ruler = h("div", "ruler");
  #names = h("ul", "names");
  #chart = h("div", "chart", h("div", "corner"), this.#ruler, this.#names, this.#plot);
  #callout = h("div", { class: "callout" });
  #absence = h("div", "absence");
  #legend = h("ul", "legend");
  /** The stretch of time that is zoomed in on. @type {[number, number] | undefined} */ #window;
  /** @type {{ scene: Scene, at: Geometry } | undefined} */ #drawn;

  /** @param {Controls} controls @param {HTMLElement} replay */
  constructor(controls, replay) {
    const zoom = (/** @type {number} */ factor, /** @type {string} */ text, /** @type {string} */ name) =>
      h("button", { "data-zoom": factor, "aria-label": name, title: `${name} (or Ctrl and the wheel)` }, text);
    this.element = h(
      "section",
      { class: "card timeline", "aria-label": "Timeline" },
      h(
        "header",
        {},
        h("h2", {}, "Timeline"),
        this.#legend,
        h(
          "div",
          "buttons",
          zoom(2, "−", "Zoom out"),
          zoom(0.5, "+", "Zoom in"),
          zoom(Infinity, "Fit", "Fit the whole task"),
        ),
      ),
      this.#absence,
      this.#chart,
      replay,
      this.#callout,
    );
    onClick(this.element, "zoom", (factor) => this.#zoom(Number(factor)));
    this.#listen(controls);
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { story } = scene;
    const isEmpty = story.lanes.length === 0;
    this.#chart.hidden = this.#callout.hidden = this.#legend.hidden = isEmpty;
    const why = story.hasEnded ? "No agent worked on this task." : "No agent has joined so far.";
    const gap = story.hasSettledRounds() && remark("The runs of a loop's settled rounds are not drawn.");
    show(this.#absence, isEmpty ? empty(why) : gap);
    if (isEmpty) return;

    const [from, to] = this.#window ?? [0, wholeSpan(scene)];
    const longest = story.lanes.reduce((most, lane) => Math.max(most, lane.agent.length), 0);
    this.element.style.setProperty("--letters", String(longest));
    this.element.style.setProperty("--lived", String(story.now / wholeSpan(scene)));
    const at = new Geometry(story.lanes, from, to, Math.max(this.#plot.clientWidth, 1), NARROW.matches ? NAME_ROOM : 0);
    this.#drawn = { scene, at };
    const { ticks, name } = ticksOf(at);
    const labels = ticks.map((time) => h("span", { class: "tick", style: `left: ${at.x(time)}px` }, name(time)));
    show(this.#ruler, h("div", {}, labels), h("div", {}, flagsOf(at, scene)), h("div", {}, markersOf(at, scene)));
    show(this.#legend, legendOf(scene));
    show(this.#names, namesOf(at, scene));
    show(this.#callout, calloutOf(scene));
    paintLanes(blank(this.#canvas, at.width, at.height), at, scene, ticks);
  }

  /** @param {number} from @param {number} span */
  #look(from, span) {
    if (!this.#drawn) return;
    const whole = wholeSpan(this.#drawn.scene);
    const start = Math.max(Math.min(from, whole - span), 0);
    this.#window = span < whole ? [start, start + span] : undefined;
    this.draw(this.#drawn.scene);
  }

  /** Around this point; or else the chosen reshuffle, if that is in sight. @param {number} factor @param {number} [x] */
  #zoom(factor, x) {
    if (!this.#drawn) return;
    const { at, scene } = this.#drawn;
    const chosen = scene.reshuffle ? at.x(scene.reshuffle.time) : -1;
    const pivot = x ?? (chosen > 0 && chosen < at.width ? chosen : at.width / 2);
    const span = Math.max((at.to - at.from) * factor, SPAN_MIN);
    this.#look(at.timeAt(pivot) - (pivot / at.width) * span, span);
  }

  /** @param {number} pixels */
  #pan(pixels) {
    const at = this.#drawn?.at;
    if (at && this.#window) this.#look(at.timeAt(pixels), at.to - at.from);
  }

  /** @param {MouseEvent} event @returns {{ text?: string, subtask?: number }} */
  #under({ offsetX, offsetY }) {
    if (!this.#drawn) return {};
    const { at, scene } = this.#drawn;
    const { story, moment } = scene;
    const covers = (/** @type {number[]} */ [left, top, width, height], slack = 0) =>
      offsetX >= left - slack &&
      offsetX <= left + Math.max(width, 1) + slack &&
      offsetY >= top - slack &&
      offsetY <= top + height + slack;
    for (const run of story.runs.values()) {
      if (run.start > moment.time || !covers(at.boxOfRun(run, story.now))) continue;
      const outcome = outcomeAt(run, moment.time);
      const why = run.reason && outcome === run.outcome ? `: ${run.reason}` : "";
      const took = duration(Math.min(run.end ?? moment.time, moment.time) - run.start);
      return {
        subtask: run.subtask,
        text: `${story.nameOf(run.subtask)} on ${story.lanes[run.lane].agent}\n${took}, ${outcome}${why}`,
      };
    }
    const transfer = story.transfers.find((one) => one.end <= moment.time && covers(at.boxOfTransfer(one), 2));
    if (!transfer) return {};
    const bytes = transfer.bytes === null ? "" : `${size(transfer.bytes)} in `;
    return {
      text: `${transfer.file ?? "a file"} from ${transfer.from}\n${bytes}${duration(transfer.end - transfer.start)}`,
    };
  }

  /** @param {Controls} controls */
  #listen(controls) {
    const canvas = this.#canvas;
    let dragged = 0;
    canvas.addEventListener("pointerdown", () => (dragged = 0));
    canvas.addEventListener("pointermove", (event) => {
      if (event.buttons === 1) {
        dragged += Math.abs(event.movementX);
        this.#pan(-event.movementX);
      }
      const { text, subtask } = event.buttons ? {} : this.#under(event);
      canvas.style.cursor = subtask === undefined ? "" : "pointer";
      showTip(event, text);
    });
    canvas.addEventListener("pointerleave", (event) => showTip(event));
    canvas.addEventListener("click", (event) => {
      const { subtask } = this.#under(event);
      if (dragged < 4 && subtask !== undefined) controls.choose(subtask);
    });
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return this.#pan(event.deltaX);
      event.preventDefault();
      this.#zoom(Math.exp(Math.max(Math.min(event.deltaY / 100, 0.4), -0.4)), event.offsetX);
    });
    /** @type {Record<string, () => void>} */
    const keys = {
      "+": () => this.#zoom(0.5),
      "=": () => this.#zoom(0.5),
      "-": () => this.#zoom(2),
      0: () => this.#zoom(Infinity),
      ArrowLeft: () => this.#pan(-120),
      ArrowRight: () => this.#pan(120),
    };
    canvas.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || keys[event.key]?.());
  }
}
