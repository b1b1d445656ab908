// One subtask: its command, its runs and what they printed.
import { get, Trouble } from "../api.js";
import { h, show } from "../dom.js";
import { badge, remark, table } from "../parts.js";
import { duration, number, sentence, size } from "../words.js";
import { STATES } from "./story.js";
import { agentName } from "./turns.js";

/**
 * @import { Graph, Log, Run } from "../types.js"
 * @import { Scene } from "./page.js"
 * @import { Story } from "./story.js"
 */

const NEIGHBOURS_MAX = 10;

/** Through junctions. @param {Graph} graph @param {number} subtask @returns {number[]} */
const parentsOf = (graph, subtask) =>
  graph.subtasks[subtask].parents.flatMap((parent) =>
    graph.subtasks[parent].kind === "junction" ? parentsOf(graph, parent) : [parent],
  );

/** @param {Story} story @param {number} subtask */
function parentsPart(story, subtask) {
  const parents = [...new Set(parentsOf(story.graph, subtask))].filter(
    (parent) => story.graph.subtasks[parent].kind === "command",
  );
  const buttons = parents
    .slice(0, NEIGHBOURS_MAX)
    .map((parent) => h("button", { class: "chip", "data-subtask": parent }, story.nameOf(parent)));
  const rest = parents.length - buttons.length;
  return (
    parents.length > 0 && [h("h3", {}, "Comes after"), h("p", "chips", buttons, rest > 0 && `and ${number(rest)} more`)]
  );
}

/** @param {Story} story @param {Run[]} runs */
function runsPart(story, runs) {
  if (runs.length === 0) return remark("It has not run in this task.");
  return table(
    [
      { title: "Agent", cell: (run) => agentName(story, story.lanes[run.lane].agent) },
      { title: "Began", cell: (run) => duration(run.start), numeric: true },
      { title: "Took", cell: (run) => duration((run.end ?? story.now) - run.start), numeric: true },
      { title: "Outcome", cell: (run) => [badge(run.outcome), run.reason && h("small", {}, run.reason)] },
    ],
    runs,
  );
}

/** @param {Log[] | string} logs Or why there are none. */
function logsPart(logs) {
  if (typeof logs === "string") return remark(logs);
  return logs.map(({ agent, attempt, stream, text, cut }) =>
    h(
      "figure",
      {},
      h(
        "figcaption",
        {},
        h("b", {}, stream),
        ` of attempt ${attempt}, on ${agent}`,
        cut > 0 && `; artel logs has more of the ${size(cut)} before this`,
      ),
      h("div", { class: "log", tabindex: 0 }, h("pre", {}, text)),
    ),
  );
}

export class Drawer {
  element = h("aside", { class: "drawer", "aria-label": "Subtask", tabindex: -1, hidden: true });
  #logs = { of: "", content: /** @type {Log[] | string} */ (""), isFinal: false };

  /** @param {Story} story @param {string} name */
  async readLogs(story, name) {
    if (this.#logs.of !== name) this.#logs = { of: name, content: "Loading…", isFinal: false };
    const logs = this.#logs;
    if (logs.isFinal) return;
    const { hasEnded } = story;
    try {
      /** @type {Log[]} */
      const found = await get(`tasks/${story.status.id}/logs?subtask=${encodeURIComponent(name)}`);
      logs.content = found.length > 0 ? found : "Nothing has been printed.";
      logs.isFinal = hasEnded;
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      if (typeof logs.content === "string") logs.content = sentence(error.message);
    }
  }

  /** @param {Scene} scene */
  draw({ story, moment, subtask }) {
    this.element.hidden = subtask === undefined;
    if (subtask === undefined) return;
    const name = story.nameOf(subtask);
    const runs = [...story.runs.values()].filter((run) => run.subtask === subtask);
    show(
      this.element,
      h(
        "header",
        {},
        h("h2", {}, name),
        badge(STATES[moment.states[subtask]]),
        h("button", { "data-close": true }, "Close"),
      ),
      h("section", {}, h("h3", {}, "Runs"), runsPart(story, runs)),
      h("section", {}, h("h3", {}, "Logs"), logsPart(this.#logs.of === name ? this.#logs.content : "Loading…")),
      h(
        "section",
        {},
        h("h3", {}, "Command"),
        h("div", "log", h("pre", {}, story.graph.rules[story.graph.subtasks[subtask].rule].run)),
      ),
      h("section", {}, parentsPart(story, subtask)),
    );
  }
}
