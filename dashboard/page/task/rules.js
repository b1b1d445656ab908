// What each rule's runs took, and the agents that are kept from a rule.
import { h } from "../dom.js";
import { card, gauge, table } from "../parts.js";
import { duration, number, size } from "../words.js";
import { stretchesOf, terminal } from "./terminal.js";
import { agentName } from "./turns.js";

/**
 * @import { RuleStats } from "../types.js"
 * @import { Scene } from "./page.js"
 */

/** @param {Scene} scene */
export function rulesCard({ story, moment }) {
  const asked = new Map(story.graph.rules.map((rule) => [rule.name, rule]));
  const coresUsed = (/** @type {RuleStats} */ { rule, cpu, wall }) => {
    const [used, cores] = [cpu / wall || 0, asked.get(rule)?.cores || 1];
    return gauge(used / cores, `${used.toFixed(2)} of ${cores}`);
  };
  const memory = (/** @type {RuleStats} */ { rule, peak_memory }) => {
    const limit = asked.get(rule)?.memory;
    return [size(peak_memory), limit ? h("small", {}, ` of ${size(limit)}`) : ""];
  };
  /** @type {import("../parts.js").Column<RuleStats>[]} */
  const columns = [
    { title: "Rule", cell: (stats) => h("b", {}, stats.rule) },
    { title: "Runs", cell: (stats) => number(stats.runs), numeric: true },
    { title: "Time in all", cell: (stats) => duration(stats.wall), numeric: true },
    { title: "Longest", cell: (stats) => duration(stats.longest), numeric: true },
    { title: "CPU time", cell: (stats) => duration(stats.cpu), numeric: true },
    { title: "Cores used", cell: coresUsed },
    { title: "Peak memory", cell: memory, numeric: true },
    { title: "Read", cell: (stats) => size(stats.read_bytes), numeric: true },
    { title: "Written", cell: (stats) => size(stats.written_bytes), numeric: true },
  ];
  const { stats } = story.page;
  return stats.length > 0 && card(moment.isReplay ? "Rules, over the whole task" : "Rules", table(columns, stats));
}

/** @param {Scene} scene */
export function shunnedCard({ story, moment }) {
  const items = moment.shunned.map(({ agent, rule, reason, stderr }) =>
    h(
      "li",
      {},
      h("p", {}, h("b", {}, agentName(story, agent)), " is kept from ", h("b", {}, rule), `: ${reason}.`),
      stderr && terminal(stretchesOf(stderr)),
    ),
  );
  return items.length > 0 && card("Shunned agents", h("ul", "shunned", items));
}
