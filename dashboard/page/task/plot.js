// A number against a loop's rounds.
import { svg } from "../dom.js";
import { number } from "../words.js";

/** @import { Point } from "./series.js" */

const HEIGHT = 190;
const MARGIN = { left: 62, right: 30, top: 10, bottom: 24 };
const DOTS_MAX = 60;
/** Positive values that lie further apart than this factor get a logarithmic axis. */
const LINEAR_RANGE_MAX = 100;

/** Round numbers, about so many. @param {number} low @param {number} high @param {number} count */
function roundTicks(low, high, count, stepMin = 0) {
  const rough = Math.max((high - low) / count, stepMin);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: count + 1 }, (_, place) => (first + place) * step).filter((tick) => tick <= high);
}

/** @param {number} value */
function short(value) {
  const rounded = Number(value.toPrecision(6));
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6)
    ? rounded.toExponential()
    : String(rounded);
}

/** @param {Point[]} all They fix the axes. @param {Point[]} shown @param {number} width @param {string} name */
export function plot(all, shown, width, name) {
  const values = all.map((point) => point.value);
  const isLogarithmic = Math.min(...values) > 0 && Math.max(...values) / Math.min(...values) > LINEAR_RANGE_MAX;
  const level = isLogarithmic ? Math.log10 : Number;
  const [least, most] = [level(Math.min(...values)), level(Math.max(...values))];
  const slack = (most - least || Math.abs(most) || 1) / 12;
  const [low, high] = [least - slack, most + slack];
  const [first, last] = [all[0].round, Math.max(all[all.length - 1].round, all[0].round + 1)];
  const across = width - MARGIN.left - MARGIN.right;
  const x = (/** @type {number} */ round) => MARGIN.left + ((round - first) / (last - first)) * across;
  const y = (/** @type {number} */ at) =>
    MARGIN.top + ((high - at) / (high - low)) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const levels = roundTicks(low, high, 5, isLogarithmic ? 1 : 0).flatMap((tick) => [
    svg("path", { class: "grid", d: `M${MARGIN.left} ${y(tick)}h${across}` }),
    svg("text", { class: "level", x: MARGIN.left - 8, y: y(tick) + 4 }, short(isLogarithmic ? 10 ** tick : tick)),
  ]);
  const rounds = roundTicks(first, last, Math.max(Math.floor(across / 80), 2), 1).map((tick) =>
    svg("text", { class: "round", x: x(tick), y: HEIGHT - 6 }, number(tick)),
  );
  const dots = shown.map((point) =>
    svg(
      "circle",
      {
        class: all.length > DOTS_MAX && point !== shown.at(-1) && "unseen",
        cx: x(point.round),
        cy: y(level(point.value)),
        r: 3.5,
      },
      svg("title", {}, `round ${number(point.round)}: ${short(point.value)}`),
    ),
  );
  const line = shown.map((point) => `${x(point.round).toFixed(1)},${y(level(point.value)).toFixed(1)}`);
  return svg(
    "svg",
    {
      class: "series",
      width,
      height: HEIGHT,
      role: "img",
      "aria-label": `${name} by round${isLogarithmic ? ", on a logarithmic axis" : ""}`,
    },
    levels,
    rounds,
    svg("polyline", { points: line.join(" ") }),
    dots,
  );
}
