// A task's turning points, in words.
import { h } from "../dom.js";
import { lookOf, remark, sum } from "../parts.js";
import { counted, duration, number } from "../words.js";
import { agentStyle } from "./paint.js";

/**
 * @import { Mark } from "../types.js"
 * @import { Scene } from "./page.js"
 * @import { Story } from "./story.js"
 */

const MOVES_NAMED_MAX = 5;
const TURNS_SHOWN_MAX = 300;

/** @param {Story} story @param {string} agent */
export const agentName = (story, agent) =>
  h("span", { class: "agent", style: agentStyle(story.lanes.findIndex((lane) => lane.agent === agent)) }, agent);

/** @param {Mark} reshuffle */
function totalOf(reshuffle) {
  const total = sum(reshuffle.moved ?? [], (move) => move.subtasks);
  return total === 0 ? "Nothing had to move" : `${counted(total, "subtask")} moved`;
}

/** @param {Story} story @param {Mark} reshuffle */
export function movesOf(story, reshuffle) {
  const moves = (reshuffle.moved ?? []).toSorted((a, b) => b.subtasks - a.subtasks);
  const named = moves
    .slice(0, MOVES_NAMED_MAX)
    .map(({ from, to, subtasks }) =>
      h("span", "move", from && agentName(story, from), " → ", agentName(story, to), " ", h("b", {}, number(subtasks))),
    );
  const rest = moves.length - named.length;
  return h(
    "span",
    "moves",
    totalOf(reshuffle),
    moves.length > 0 ? ": " : ".",
    named,
    rest > 0 && ` and ${counted(rest, "smaller move")}`,
  );
}

/** @param {Scene} scene @param {Mark} mark */
function turn({ story, reshuffle }, mark) {
  const time = h("time", {}, duration(mark.time));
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
      "reshuffled",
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
      done: "is done",
      retrying: "will be retried",
      doubted: "failed, perhaps through its agent,",
      faulty: "is faulty",
    }[mark.event] ?? mark.event;
  const where = mark.subtask && mark.agent ? ` on ${mark.agent}` : "";
  const words = h("span", {}, h("b", {}, who), ` ${what}${where}`, mark.reason && h("small", {}, mark.reason));
  const parts = [time, h("span", { class: `sign ${tone}`, "aria-hidden": "true" }, sign), words];
  return h("li", mark.event, mark.subtask ? h("button", { "data-name": mark.subtask }, parts) : h("div", {}, parts));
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
