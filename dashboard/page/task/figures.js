// The task's heading, and the figures under it.
import { h } from "../dom.js";
import { badge, meter, progress, prose, remark, tile } from "../parts.js";
import { capitalised, counted, duration, number, percent, roundOf } from "../words.js";
import { agentStyle } from "./paint.js";
import { UNFINISHED } from "./story.js";

/** @import { Scene } from "./page.js" */

const DOTS_MAX = 24;

/** @param {Scene} scene */
function subtasks({ moment: { counts, states, isOver } }) {
  const { total, done, running, failed, skipped, reused } = counts;
  const left = total - done - running - failed - skipped;
  const unfinished = states.filter((state) => state === UNFINISHED).length;
  const pending = isOver ? { unfinished, "not run": left - unfinished } : { running, waiting: left };
  const rest = Object.entries({ ...pending, failed, skipped, reused })
    .filter(([, count]) => count > 0)
    .map(([state, count]) => `${number(count)} ${state}`);
  return tile(
    "Subtasks done",
    [number(done), h("small", {}, ` of ${number(total)}`)],
    progress(counts),
    remark(rest.join(", ") || "All done"),
  );
}

/** @param {Scene} scene */
function time({ story, moment }) {
  const { forecast, deadline, outlook, elapsed } = story.status;
  const now = moment.isReplay ? moment.time : elapsed;
  const end = story.hasEnded ? elapsed : forecast;
  const span = Math.max(now, end ?? 0, deadline ?? 0);
  const bar = meter([now / span, "busy"], [Math.max((end ?? 0) - now, 0) / span, "ahead"]);
  if (deadline) bar.append(h("i", { class: "deadline", style: `left: ${(100 * deadline) / span}%` }));
  const ending = story.hasEnded
    ? moment.isReplay && `ended at ${duration(elapsed)}`
    : forecast
      ? `forecast ${duration(forecast)}`
      : (roundOf(story.status.loops) ?? "no forecast yet");
  const facts = [ending, deadline ? `deadline ${duration(deadline)}` : "no deadline"].filter(Boolean).join(", ");
  return tile(
    deadline ? "Time against the deadline" : "Time",
    [duration(now), outlook && outlook !== "unknown" && !moment.isReplay && badge(outlook)],
    bar,
    remark(capitalised(facts)),
  );
}

/** @param {Scene} scene */
function usefulLoad({ moment: { usefulLoad, wasted } }) {
  const element = tile(
    "Useful load",
    usefulLoad === null ? "–" : percent(usefulLoad),
    meter([usefulLoad ?? 0, "good"]),
    remark(wasted > 0 ? `${duration(wasted)} of core time wasted` : "No work wasted"),
  );
  element.title = "Core time in runs that count toward the result, over the core time that agents held for the task";
  return element;
}

/** @param {Scene} scene */
function community({ story, moment }) {
  const count = (/** @type {string} */ state) => moment.standings.filter((step) => step?.state === state).length;
  const { isOver } = moment;
  const members = isOver ? story.lanes.length : count("member");
  const reshuffles = story.reshuffles.filter((mark) => mark.time <= moment.time).length;
  const dots = moment.standings
    .map(
      (step, lane) =>
        step && (isOver || step.state !== "left") && h("i", { class: step.state, style: agentStyle(lane) }),
    )
    .filter(Boolean);
  return tile(
    "Community",
    [number(members), h("small", {}, `${members === 1 ? " agent" : " agents"}${isOver ? " took part" : ""}`)],
    h("div", { class: "dots", "aria-hidden": "true" }, dots.slice(-DOTS_MAX)),
    remark(counted(reshuffles, "reshuffle"), count("lost") > 0 && `, ${counted(count("lost"), "agent")} lost`),
  );
}

/** @param {Scene} scene */
export function figuresOf(scene) {
  const { story, moment } = scene;
  const { name, id, reason } = story.status;
  const hasMembers = moment.standings.some((step) => step && step.cores > 0);
  const state = moment.isReplay ? (hasMembers ? "running" : "waiting") : story.status.state;
  const why = !moment.isReplay && (story.page.waiting ?? reason);
  return [
    h(
      "div",
      "heading",
      h("h1", {}, name),
      h("span", { role: "status" }, badge(state)),
      moment.isReplay && h("span", "badge warn", `replay at ${duration(moment.time)}`),
      why && h("p", "why", prose(why)),
      h("small", "owner", `${story.page.user} · `, h("code", {}, id)),
    ),
    h("div", "tiles", subtasks(scene), time(scene), usefulLoad(scene), community(scene)),
  ];
}
