// Finds the numbers in what a loop's judge has printed.
import { plainText } from "./terminal.js";

/**
 * @import { JudgedRound } from "../types.js"
 * @typedef {JudgedRound & { value: number }} Point
 */

const SERIES_MAX = 12;
const NUMBER = /(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?/gi;
const FILLERS = new Set(["the", "a", "is", "was", "of", "now", "and", "with", "in", "at"]);

/** Each goes by the words before it, as `residual` in "the residual is 0.3". @param {string} text */
function numbersIn(text) {
  /** @type {Map<string, number>} */
  const numbers = new Map();
  for (const line of plainText(text).split("\n")) {
    let end = 0;
    [...line.matchAll(NUMBER)].forEach((match, place) => {
      const words = line.slice(end, match.index).match(/\p{L}[\p{L}\d_]*/gu) ?? [];
      const name = words
        .filter((word) => !FILLERS.has(word.toLowerCase()))
        .slice(-2)
        .join(" ");
      if (Number.isFinite(Number(match[0]))) numbers.set(name || `number ${place + 1}`, Number(match[0]));
      end = match.index + match[0].length;
    });
  }
  return numbers;
}

/** By name, without one that only counts the rounds. @param {JudgedRound[]} rounds */
export function seriesIn(rounds) {
  /** @type {Map<string, Point[]>} */
  const series = new Map();
  for (const round of rounds) {
    for (const [name, value] of numbersIn(round.text)) {
      if (!series.get(name)?.push({ ...round, value })) series.set(name, [{ ...round, value }]);
    }
  }
  const telling = [...series].filter(([, points]) => points.some((point) => point.value !== point.round));
  return new Map(telling.sort((a, b) => b[1].length - a[1].length).slice(0, SERIES_MAX));
}
