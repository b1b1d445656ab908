// One subtask: why it stands as it does, its runs and what they printed, and its command.
import { get, Trouble } from "../api.js";
import { h, show } from "../dom.js";
import { badge, prose, remark, table } from "../parts.js";
import { duration, number, size } from "../words.js";
import { abridged } from "./abridged.js";
import { ancestorsOf, descendantsOf, parentsOf } from "./relatives.js";
import { FAILED, outcomeAt, REUSED, SKIPPED, STATES } from "./story.js";
import { stretchesOf, terminal, withoutCodes } from "./terminal.js";
import { agentName } from "./turns.js";

/**
 * @import { Child } from "../dom.js"
 * @import { Finding, Log, Run } from "../types.js"
 * @import { Scene } from "./page.js"
 * @import { Story } from "./story.js"
 * @typedef {Log & { stretches: ReturnType<typeof stretchesOf> }} ShownLog
 */

const RELATIVES_SHOWN = 10;

/** @type {Record<string, string>} */
const QUESTIONS = { waits: "Waits", "ran-again": "Ran again", lacked: "Lacked", vote: "Vote" };

/** @param {string} title @param {Child[]} content */
const part = (title, ...content) =>
  h("section", { "aria-label": title, "data-key": title }, h("h3", {}, title), ...content);

/** @param {Scene} scene @param {string} title @param {number[]} relatives */
function relativesPart(scene, title, relatives) {
  const button = (/** @type {number} */ subtask) =>
    h("button", { class: "chip", "data-subtask": subtask }, scene.story.nameOf(subtask));
  return (
    relatives.length > 0 &&
    part(title, h("p", "chips", abridged(scene, `${title} ${scene.subtask}`, relatives, RELATIVES_SHOWN, button)))
  );
}

/** The failures that keep it from running, or what its own keeps from running. @param {Scene} scene @param {number} subtask */
function failuresPart(scene, subtask) {
  const { states } = scene.moment;
  const isSkipped = (/** @type {number} */ each) => states[each] === SKIPPED;
  if (states[subtask] === FAILED)
    return relativesPart(scene, "Holds up", descendantsOf(scene.story.graph, subtask, isSkipped));
  const above = isSkipped(subtask) ? ancestorsOf(scene.story.graph, subtask, isSkipped) : [];
  return relativesPart(
    scene,
    "Held up by",
    above.filter((each) => states[each] === FAILED),
  );
}

/** As `artel explain` has them, but for what the badge and the runs say. @param {Finding[]} findings @param {number} state */
function findingsPart(findings, state) {
  const isNews = (/** @type {Finding} */ { question, answer }) =>
    question !== "state" || ([SKIPPED, FAILED, REUSED].includes(state) && answer !== STATES[state]);
  const line = (/** @type {Finding} */ { question, answer }) => {
    const label = state === SKIPPED ? undefined : QUESTIONS[question];
    return h("li", {}, label && h("b", {}, `${label} `), prose(withoutCodes(answer)));
  };
  return findings.some(isNews) && h("ul", "findings", findings.filter(isNews).map(line));
}

/** @param {Run} run @param {number} time */
function outcomeCell(run, time) {
  const outcome = outcomeAt(run, time);
  const saves = run.checkpoints?.filter((save) => save.time <= time) ?? [];
  const last = saves.at(-1);
  const notes = [
    outcome === run.outcome && run.reason,
    run.resumed && `from a checkpoint with ${duration(run.resumed)} of work`,
    last && `saved a checkpoint at ${duration(last.time)}, with ${duration(last.saved)} of work`,
  ];
  return [badge(outcome), notes.map((note) => note && h("small", "note", note))];
}

/** @param {Scene} scene @param {Run[]} runs */
function runsTable({ story, moment: { time, isOver } }, runs) {
  const begun = runs.filter((run) => run.start <= time);
  if (begun.length === 0) return remark(isOver ? "It did not run in this task." : "It has not run so far.");
  return table(
    [
      { title: "Agent", cell: (run) => agentName(story, story.lanes[run.lane].agent) },
      { title: "Began", cell: (run) => duration(run.start), numeric: true },
      { title: "Took", cell: (run) => duration(Math.min(run.end ?? time, time) - run.start), numeric: true },
      { title: "Outcome", cell: (run) => outcomeCell(run, time) },
    ],
    begun,
  );
}

/** A log has no times, so a replay shows it once its run has ended. @param {Scene} scene @param {Run[]} runs @param {Log} log */
function isPrinted({ story, moment }, runs, { attempt, agent }) {
  // A run that neither ended nor printed is no attempt, which puts the count out.
  const isCounted = runs.slice(0, attempt).every((run) => run.command_time !== null);
  const run = (isCounted && runs[attempt - 1]) || runs.findLast((each) => story.lanes[each.lane].agent === agent);
  return !moment.isReplay || (run?.end ?? Infinity) <= moment.time;
}

/** @param {Scene} scene @param {Run[]} runs @param {ShownLog[] | string} logs Or why there are none. */
function logFigures(scene, runs, logs) {
  if (typeof logs === "string") return remark(logs);
  const printed = logs.filter((log) => isPrinted(scene, runs, log));
  if (printed.length === 0)
    return remark(scene.moment.isReplay ? "A replay shows a log once its run has ended." : "Nothing has been printed.");
  return printed.map(({ agent, attempt, stream, stretches, cut }) =>
    h(
      "figure",
      { "data-key": `${attempt} ${stream}` },
      h(
        "figcaption",
        {},
        h("b", {}, stream),
        ` of attempt ${attempt}, on ${agent}`,
        cut > 0 && `; artel logs has more of the ${size(cut)} before this`,
      ),
      terminal(stretches),
    ),
  );
}

/** @param {number[]} matches Of Find. @param {number} subtask */
function stepper(matches, subtask) {
  const place = matches.indexOf(subtask);
  return (
    place >= 0 &&
    matches.length > 1 &&
    h(
      "p",
      { class: "matches", "data-key": "matches" },
      h("small", { role: "status" }, `Match ${number(place + 1)} of ${number(matches.length)}`),
      h("button", { "data-step": -1 }, "Previous"),
      h("button", { "data-step": 1 }, "Next"),
    )
  );
}

export class Drawer {
  element = h("aside", { class: "drawer", "aria-label": "Subtask", tabindex: -1, hidden: true });
  #known = {
    of: "",
    logs: /** @type {ShownLog[] | string} */ (""),
    findings: /** @type {Finding[]} */ ([]),
    isFinal: false,
  };

  /** @param {Story} story @param {string} name */
  async read(story, name) {
    if (this.#known.of !== name) this.#known = { of: name, logs: "Loading…", findings: [], isFinal: false };
    const known = this.#known;
    if (known.isFinal) return;
    const { hasEnded } = story;
    const ask = (/** @type {string} */ what) =>
      get(`tasks/${story.status.id}/${what}?subtask=${encodeURIComponent(name)}`);
    try {
      /** @type {Finding[]} */ const findings = await ask("explain");
      if (!known.isFinal) known.findings = findings;
      /** @type {Log[]} */ const logs = await ask("logs");
      if (known.isFinal) return;
      const old = typeof known.logs === "string" ? [] : known.logs;
      known.logs = logs.map((log, index) => ({
        ...log,
        stretches: old[index]?.text === log.text ? old[index].stretches : stretchesOf(log.text),
      }));
      known.isFinal = hasEnded;
    } catch (error) {
      if (!(error instanceof Trouble)) throw error;
      if (typeof known.logs === "string") known.logs = `${error.message}.`;
    }
  }

  /** @param {Scene} scene */
  draw(scene) {
    const { story, moment, subtask } = scene;
    this.element.hidden = subtask === undefined;
    if (subtask === undefined) return;
    const name = story.nameOf(subtask);
    const state = moment.states[subtask];
    const runs = [...story.runs.values()].filter((run) => run.subtask === subtask);
    const { logs, findings } = this.#known.of === name ? this.#known : { logs: "Loading…", findings: [] };
    show(
      this.element,
      h("header", {}, h("h2", {}, name), badge(STATES[state]), h("button", { "data-close": true }, "Close")),
      stepper(scene.matches, subtask),
      !moment.isReplay && findingsPart(findings, state),
      failuresPart(scene, subtask),
      part("Runs", runsTable(scene, runs)),
      runs.length > 0 && part("Logs", logFigures(scene, runs, logs)),
      part("Command", h("div", "log", h("pre", {}, story.graph.rules[story.graph.subtasks[subtask].rule].run))),
      relativesPart(scene, "Comes after", parentsOf(story.graph, subtask)),
    );
  }
}
