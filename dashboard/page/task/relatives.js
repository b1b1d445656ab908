// Walks a task's graph. Each subtask comes after its parents, so one pass finds all that lie above or below one.

/** @import { Graph } from "../types.js" */

/** Through junctions. @param {Graph} graph @param {number} subtask @returns {number[]} */
export function parentsOf(graph, subtask) {
  const parents = graph.subtasks[subtask].parents.flatMap((parent) =>
    graph.subtasks[parent].kind === "junction" ? parentsOf(graph, parent) : [parent],
  );
  return [...new Set(parents)].filter((parent) => graph.subtasks[parent].kind === "command");
}

/**
 * The commands above it, as far up as the test lets the walk go on.
 * @param {Graph} graph @param {number} subtask @param {(command: number) => boolean} goesOn
 */
export function ancestorsOf({ subtasks }, subtask, goesOn) {
  const reached = new Set(subtasks[subtask].parents);
  const found = [];
  for (let each = subtask - 1; each >= 0; --each) {
    if (!reached.has(each)) continue;
    const isCommand = subtasks[each].kind === "command";
    if (isCommand) found.push(each);
    if (!isCommand || goesOn(each)) for (const parent of subtasks[each].parents) reached.add(parent);
  }
  return found.reverse();
}

/**
 * The commands below it that pass the test, and are reached through such.
 * @param {Graph} graph @param {number} subtask @param {(command: number) => boolean} passes
 */
export function descendantsOf({ subtasks }, subtask, passes) {
  const reached = new Set([subtask]);
  for (let each = subtask + 1; each < subtasks.length; ++each) {
    const { kind, parents } = subtasks[each];
    if ((kind !== "command" || passes(each)) && parents.some((parent) => reached.has(parent))) reached.add(each);
  }
  return [...reached].filter((each) => each !== subtask && subtasks[each].kind === "command");
}
