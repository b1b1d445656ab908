// A task's turning points, in words.
import { h } from "../dom.js";
import { lookOf, remark, sum } from "../parts.js";
import { counted, duration, number } from "../words.js";
import { abridged } from "./abridged.js";
import { agentStyle } from "./paint.js";

/**
 * @import { Mark } from "../types.js"
 * @import { Scene } from "./page.js"
 * @import { Story } from "./story.js"
 */

/** Unasked, so many are named; or all from agents that have gone, up to the second number. */
const [MOVES_NAMED, MOVES_NAMED_MAX] = [5, 20];
const TURNS_SHOWN_MAX = 300;

/** @param {Story} story @param {string} agent */
export const agentName = (story, agent) =>
  h("span", { class: "agent", style: agentStyle(story.lanes.findIndex((lane) => lane.agent === agent)) }, agent);

/** @param {Mark} reshuffle */
function totalOf(reshuffle) {
  const total = sum(reshuffle.moved ?? [], (move) => move.subtasks);
  return total === 0 ? "Nothing had to move" : `${counted(total, "subtask")} moved`;
}

/** Those from an agent that has gone come first, since they are its cause. @param {Scene} scene @param {Mark} reshuffle */
export function movesOf(scene, reshuffle) {
  const { story } = scene;
  const bySize = (reshuffle.moved ?? []).toSorted((a, b) => b.subtasks - a.subtasks);
  const forced = bySize.filter((move) => story.isGone(move.from, reshuffle.time));
  const moves = [...new Set([...forced, ...bySize])];
  const first = Math.min(Math.max(forced.length, MOVES_NAMED), MOVES_NAMED_MAX);
  const named = abridged(scene, `moves ${reshuffle.time}`, moves, first, ({ from, to, subtasks }) =>
    h("span", "move", from && agentName(story, from), " → ", agentName(story, to), " ", h("b", {}, number(subtasks))),
  );
  return h("span", "moves", totalOf(reshuffle), moves.length > 0 ? ": " : ".", named);
}

/** @param {Scene} scene @param {Mark} mark */
function turn({ story, reshuffle }, mark) {
  const time = h("time", {}, duration(mark.time));
  const item = { class: mark.event, "data-key": `${mark.time} ${mark.event}` };
  if (mark.event === "reshuffled") {
    const index = story.reshuffles.indexOf(mark);
    const words = h(
      "span",
      {},
      h("b", {}, "Reshuffle"),
      `: ${mark.reason}`,
      h("small", {}, `${totalOf(mark)}, as ${mark.agent} decided`),
    );
    return h(
      "li",
      item,
      h(
        "button",
        { "data-reshuffle": index, "aria-pressed": String(mark === reshuffle) },
        time,
        h("span", "marker", index + 1),
        words,
      ),
    );
  }
  const { sign, tone } = lookOf(mark.event);
  const who = mark.subtask ?? mark.agent ?? "The task";
  const what =
    {
      lost: "was lost",
      posted: "was posted",
      sold: "was sold",
      cancelled: "was cancelled",
      rejected: "was rejected",
      done: "is done",
      retrying: "failed, with a retry left,",
      doubted: "failed, perhaps through its agent,",
      faulty: "is faulty",
    }[mark.event] ?? mark.event;
  const where = mark.subtask && mark.agent ? ` on ${mark.agent}` : "";
  const words = h("span", {}, h("b", {}, who), ` ${what}${where}`, mark.reason && h("small", {}, mark.reason));
  const parts = [time, h("span", { class: `sign ${tone}`, "aria-hidden": "true" }, sign), words];
  return h("li", item, mark.subtask ? h("button", { "data-name": mark.subtask }, parts) : h("div", {}, parts));
}

/** The newest first. @param {Scene} scene */
export function turnsOf(scene) {
  const past = scene.story.marks.filter((mark) => mark.time <= scene.moment.time);
  const shown = past.slice(-TURNS_SHOWN_MAX).reverse();
  const earlier = past.length - shown.length;
  return [
    shown.map((mark) => turn(scene, mark)),
    earlier > 0 && h("li", {}, remark(`artel events lists ${number(earlier)} earlier ones.`)),
  ];
}
