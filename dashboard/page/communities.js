// A card for each open task.
import { addressWith } from "./address.js";
import { h } from "./dom.js";
import { badge, card, empty, progress, prose, remark, taskLink } from "./parts.js";
import { counted, duration, number, roundOf } from "./words.js";

/** @import { Agent, Communities, ListedTask } from "./types.js" */

/** Of those without cores, only so many get a card. */
const WAITING_MAX = 5;
const MEMBERS_NAMED_MAX = 12;

/** @param {ListedTask} task @param {Agent[]} agents */
function community(task, agents) {
  const members = task.members ?? agents.filter((agent) => agent.tasks.includes(task.id)).map((agent) => agent.name);
  const { done, total } = task.subtasks;
  const facts = [
    done === undefined ? counted(total, "subtask") : `${number(done)} of ${number(total)} done`,
    task.cores > 0 && counted(task.cores, "core"),
    roundOf(task.loops),
    task.reshuffles && counted(task.reshuffles, "reshuffle"),
    task.cores > 0 && task.forecast && `about ${duration(Math.max(task.forecast - task.elapsed, 0))} left`,
  ];
  return h(
    "article",
    { class: "community", "data-key": task.id },
    h(
      "header",
      {},
      h("h3", {}, taskLink(task.id, task.name), h("small", {}, ` of ${task.user}`)),
      badge(task.outlook && task.outlook !== "unknown" ? task.outlook : task.state),
    ),
    progress(task.subtasks),
    remark(facts.filter(Boolean).join(" · ")),
    members.length > 0 &&
      h(
        "p",
        "chips",
        members.slice(0, MEMBERS_NAMED_MAX).map((name) => h("span", "chip", name)),
        members.length > MEMBERS_NAMED_MAX && `and ${members.length - MEMBERS_NAMED_MAX} more`,
      ),
    task.waiting && h("p", "why", prose(task.waiting)),
  );
}

/** @param {Communities} communities @param {Agent[]} agents */
export function communitiesCard({ states, tasks }, agents) {
  if (tasks.length === 0)
    return card("Communities", empty("No task is open. Agents form a community when one is posted."));
  const shown = [
    ...tasks.filter((task) => task.cores > 0),
    ...tasks.filter((task) => task.cores === 0).slice(0, WAITING_MAX),
  ];
  const hidden = states.running + states.waiting - shown.length;
  const href = addressWith({ state: "open", text: "", user: "", from: "" });
  return card(
    "Communities",
    h(
      "div",
      "communities",
      shown.map((task) => community(task, agents)),
    ),
    hidden > 0 &&
      h(
        "p",
        "pager",
        h("small", {}, `${counted(hidden, "more open task")} not shown`),
        h("a", { href, "data-list": true }, "List all open tasks"),
      ),
  );
}
