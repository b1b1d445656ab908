// Paints the timeline's canvas.
import { signed } from "../words.js";
import { agentColour, colour, cross, disc, hatching } from "./paint.js";
import { gainsIn, outcomeAt, wastedFrom } from "./story.js";

/**
 * @import { Run, Transfer } from "../types.js"
 * @import { Scene } from "./page.js"
 * @import { Lane } from "./story.js"
 */

const LANES_HEIGHT_MAX = 8000;
const TRANSFER_ROOM = 7;
const ARROWS_MAX = 6;

/** Where times and lanes lie on the canvas. */
export class Geometry {
  /** @param {Lane[]} lanes @param {number} from @param {number} to @param {number} width
   * @param {number} gap Above each lane. */
  constructor(lanes, from, to, width, gap) {
    this.gap = gap;
    this.from = from;
    this.to = to;
    this.width = width;
    this.lanes = lanes;
    const [least, most] = lanes.length <= 8 ? [42, 72] : lanes.length <= 20 ? [28, 40] : [20, 20];
    const fit = LANES_HEIGHT_MAX / lanes.length;
    this.heights = lanes.map(({ rows }) => Math.min(Math.max(least, 14 + 20 * rows), most, fit));
    this.height = 0;
    this.tops = this.heights.map((height) => (this.height += gap + height) - height);
  }

  /** @param {number} time */
  x(time) {
    return ((time - this.from) / (this.to - this.from)) * this.width;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x / this.width) * (this.to - this.from);
  }

  /** @param {number} lane */
  middle(lane) {
    return this.tops[lane] + (this.heights[lane] - TRANSFER_ROOM + 3) / 2;
  }

  /** Cut off a little beyond the edges. @param {number} start @param {number} end */
  stretch(start, end) {
    const left = Math.max(this.x(start), -8);
    return [left, Math.min(this.x(end), this.width + 8) - left];
  }

  /** @param {Run} run @param {number} now @returns {number[]} Left, top, width and height. */
  boxOfRun(run, now) {
    const [left, width] = this.stretch(run.start, run.end ?? now);
    const row = (this.heights[run.lane] - TRANSFER_ROOM - 5) / this.lanes[run.lane].rows;
    return [left, this.tops[run.lane] + 4 + run.row * row, width, row > 4 ? row - 1 : row];
  }

  /** @param {Transfer} transfer */
  boxOfTransfer({ lane, start, end }) {
    const [left, width] = this.stretch(start, end);
    return [left, this.tops[lane] + this.heights[lane] - TRANSFER_ROOM, width < 0 ? width : Math.max(width, 3), 3];
  }
}

/** @typedef {CanvasRenderingContext2D} Pen */

/** @param {Pen} pen @param {Geometry} at @param {number} x @param {string} ink @param {number[]} dashes */
function upright(pen, at, x, ink, dashes = []) {
  pen.strokeStyle = ink;
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.moveTo(Math.round(x) + 0.5, 0);
  pen.lineTo(Math.round(x) + 0.5, at.height);
  pen.stroke();
  pen.setLineDash([]);
}

/** A band for as long as each agent was a member. @param {Pen} pen @param {Geometry} at @param {Scene} scene */
function paintStays(pen, at, { story }) {
  pen.fillStyle = colour("stay");
  story.lanes.forEach(({ steps }, lane) => {
    pen.beginPath();
    steps.forEach((step, index) => {
      const [left, width] = at.stretch(step.time, steps[index + 1]?.time ?? story.now);
      if (step.state === "member" && width > 0) pen.rect(left, at.tops[lane] + 2, width, at.heights[lane] - 4);
    });
    pen.fill();
  });
}

/**
 * At the left of its box, or at the right if something covers that.
 * @param {Pen} pen @param {string} text @param {number[]} box @param {string} ink @param {number[]} [covered]
 */
function label(pen, text, [left, top, width, height], ink, [from, to] = [0, 0]) {
  const room = left + width - Math.max(left, 0) - 10;
  if (height < 13 || room < 14) return;
  const length = pen.measureText(text).width;
  const start = [Math.max(left, 0) + 5, left + width - 6 - length].find((x) => x > to || x + length < from);
  if (length > room || start === undefined) return;
  pen.fillStyle = ink;
  pen.fillText(text, start, top + height / 2 + 0.5);
}

/** Where the chosen reshuffle's gains are written. @param {Pen} pen @param {Geometry} at @param {Scene} scene */
function placeGains(pen, at, { reshuffle, moment }) {
  const gains = (reshuffle && reshuffle.time <= moment.time ? gainsIn(reshuffle) : [])
    .map(([agent, gain]) => ({ lane: at.lanes.findIndex((lane) => lane.agent === agent), gain }))
    .filter(({ lane }) => lane >= 0);
  const x = at.x(reshuffle?.time ?? 0);
  const side = x > at.width - 120 ? -1 : 1;
  const width = Math.max(...gains.map(({ gain }) => pen.measureText(signed(gain)).width)) + 12;
  return { gains, side, width, middle: x + side * (14 + width / 2) };
}

/** @param {Pen} pen @param {Geometry} at @param {Scene} scene */
function paintRuns(pen, at, scene) {
  const { story, moment, subtask } = scene;
  const { gains, middle, width: span } = placeGains(pen, at, scene);
  const covered = new Map(gains.map(({ lane }) => [lane, [middle - span / 2 - 2, middle + span / 2 + 18]]));
  const stripes = hatching(pen);
  const inks = story.lanes.map((_, lane) => agentColour(lane));
  /** Drawn last and never too thin to see, since they are what one looks for. @type {[Run, number[]][]} */
  const notable = [];
  for (const run of story.runs.values()) {
    const box = at.boxOfRun(run, story.now);
    const [left, top, width, height] = box;
    if (width < 0) continue;
    const outcome = outcomeAt(run, moment.time);
    const isWasted = outcome !== "running" && outcome !== "done";
    if (isWasted || run.subtask === subtask) notable.push([run, box]);
    if (isWasted) continue;
    pen.fillStyle = pen.strokeStyle = inks[run.lane];
    if (width < 4) {
      pen.fillRect(left, top, Math.max(width, 0.5), height);
      continue;
    }
    const isOpen = outcome === "running" && run.start <= moment.time;
    pen.beginPath();
    pen.roundRect(left + 0.5, top + 0.5, width - 1.5, height - 1, 3);
    pen.globalAlpha = isOpen ? 0.25 : 1;
    pen.fill();
    pen.globalAlpha = 1;
    if (isOpen) pen.stroke();
    label(pen, story.nameOf(run.subtask), box, colour(isOpen ? "text" : "on-agent"), covered.get(run.lane));
  }
  for (const [run, box] of notable) {
    const [left, top, width, height] = box;
    const outcome = outcomeAt(run, moment.time);
    pen.beginPath();
    pen.roundRect(left + 0.5, top + 0.5, Math.max(width - 1.5, 1), height - 1, 3);
    if (outcome !== "running" && outcome !== "done") {
      pen.fillStyle = stripes;
      pen.strokeStyle = colour("bad");
      pen.fill();
      const kept = Math.max(Math.min(at.x(wastedFrom(run)) - left, width), 0);
      pen.fillStyle = colour("card");
      pen.fillRect(left, top, kept, height);
      pen.fillStyle = inks[run.lane];
      pen.globalAlpha = 0.45;
      pen.fillRect(left, top, kept, height);
      pen.globalAlpha = 1;
      if (width >= 4 || notable.length < 200) pen.stroke();
      label(pen, story.nameOf(run.subtask), box, colour("text"), covered.get(run.lane));
    }
    if (run.subtask !== subtask) continue;
    pen.strokeStyle = colour("text");
    pen.lineWidth = 2;
    pen.stroke();
    pen.lineWidth = 1;
  }
}

/** A notch at the top of its run for each. @param {Pen} pen @param {Geometry} at @param {Scene} scene */
function paintCheckpoints(pen, at, { story }) {
  pen.fillStyle = colour("text");
  pen.strokeStyle = colour("card");
  for (const run of story.runs.values()) {
    for (const { time } of run.checkpoints ?? []) {
      const [x, top] = [at.x(time), at.boxOfRun(run, story.now)[1]];
      pen.beginPath();
      pen.moveTo(x - 4.5, top - 1);
      pen.lineTo(x + 4.5, top - 1);
      pen.lineTo(x, top + 7);
      pen.closePath();
      pen.fill();
      pen.stroke();
    }
  }
}

/** @param {Pen} pen @param {Geometry} at @param {Scene} scene */
function paintTransfers(pen, at, { story }) {
  pen.fillStyle = colour("transfer");
  for (const transfer of story.transfers) {
    const [left, top, width, height] = at.boxOfTransfer(transfer);
    if (width > 0) pen.fillRect(left, top, width, height);
  }
}

/** @param {Pen} pen @param {Geometry} at @param {Scene} scene */
function paintLosses(pen, at, { story }) {
  for (const { lane, time, state } of story.lanes.flatMap(({ steps }) => steps)) {
    if (state !== "lost") continue;
    pen.fillStyle = colour("card");
    disc(pen, at.x(time), at.middle(lane), 10);
    pen.fillStyle = colour("bad");
    disc(pen, at.x(time), at.middle(lane), 8);
    pen.strokeStyle = colour("card");
    pen.lineWidth = 2;
    cross(pen, at.x(time), at.middle(lane), 3);
    pen.lineWidth = 1;
  }
}

/**
 * What each lane gained or gave up, and arrows from the one that has gone, or else gave up the most. Pairs would be a tangle.
 * @param {Pen} pen @param {Geometry} at @param {Scene} scene
 */
function paintMoves(pen, at, scene) {
  const { gains, side, width, middle } = placeGains(pen, at, scene);
  const givers = gains.filter(({ gain }) => gain < 0).map(({ lane }) => lane);
  const giver =
    givers.find((lane) => scene.story.isGone(at.lanes[lane].agent, scene.reshuffle?.time ?? 0)) ?? givers.at(0);

  // The arrows run down the far side of the labels.
  const edge = middle + side * (width / 2 + 1);
  for (const [ink, thickness] of /** @type {const} */ ([
    ["card", 4.5],
    ["text", 1.5],
  ])) {
    pen.strokeStyle = colour(ink);
    pen.lineWidth = thickness;
    for (const { lane, gain } of gains.slice(-ARROWS_MAX)) {
      if (giver === undefined || gain < 0) continue;
      const [from, to] = [at.middle(giver), at.middle(lane)];
      const bulge = edge + side * (20 + Math.min(Math.abs(to - from) / 5, 40));
      pen.beginPath();
      pen.moveTo(edge, from);
      pen.bezierCurveTo(bulge, from, bulge, to, edge + side, to);
      pen.moveTo(edge + side * 6, to - 4.5);
      pen.lineTo(edge + side, to);
      pen.lineTo(edge + side * 6, to + 3.5);
      pen.stroke();
    }
  }
  pen.lineWidth = 1;
  pen.textAlign = "center";
  for (const { lane, gain } of gains) {
    pen.beginPath();
    pen.roundRect(middle - width / 2, at.middle(lane) - 8, width, 16, 8);
    pen.fillStyle = colour(gain > 0 ? "text" : "card");
    pen.fill();
    pen.stroke();
    pen.fillStyle = colour(gain > 0 ? "card" : "text");
    pen.fillText(signed(gain), middle, at.middle(lane) + 0.5);
  }
}

/** @param {Pen} pen @param {Geometry} at @param {Scene} scene @param {number[]} ticks */
export function paintLanes(pen, at, scene, ticks) {
  const { story, moment, reshuffle } = scene;
  paintStays(pen, at, scene);
  for (const tick of ticks) upright(pen, at, at.x(tick), colour("grid"));
  paintRuns(pen, at, scene);
  paintCheckpoints(pen, at, scene);
  paintTransfers(pen, at, scene);
  for (const mark of story.reshuffles)
    upright(pen, at, at.x(mark.time), colour("reshuffle"), mark === reshuffle ? [] : [2, 3]);
  const { deadline, forecast } = story.status;
  if (deadline) upright(pen, at, at.x(deadline), colour("bad"), [6, 3]);
  if (forecast && !story.hasEnded) upright(pen, at, at.x(forecast), colour("quiet"), [6, 3]);
  paintLosses(pen, at, scene);
  if (moment.isReplay) {
    pen.globalAlpha = 0.86;
    pen.fillStyle = colour("card");
    pen.fillRect(at.x(moment.time), 0, Math.max(at.width - at.x(moment.time), 0), at.height);
    pen.globalAlpha = 1;
  }
  if (moment.isReplay || !story.hasEnded) upright(pen, at, at.x(moment.time), colour("text"));
  paintMoves(pen, at, scene);
}
