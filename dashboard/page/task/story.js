// All that is known of one task, and how it stood at any moment.
import { get } from "../api.js";
import { isOpen } from "../words.js";

/** @import { Counts, Graph, Mark, Run, Shunned, Status, Step, TimelinePage, Transfer } from "../types.js" */

/** A subtask's states. Where several apply, the later wins. */
export const STATES = /** @type {const} */ ([
  "waiting",
  "not run",
  "to redo",
  "unfinished",
  "skipped",
  "running",
  "failed",
  "reused",
  "done",
]);
export const [WAITING, NOT_RUN, TO_REDO, UNFINISHED, SKIPPED, RUNNING, FAILED, REUSED, DONE] = STATES.keys();

/**
 * @typedef {{ agent: string, rows: number, steps: Step[] }} Lane
 * @typedef {object} Moment
 * @property {number} time
 * @property {boolean} isReplay It lies before the present.
 * @property {boolean} isOver The task has ended by then, so nothing waits any more.
 * @property {Uint8Array} states By subtask.
 * @property {Int32Array} lanes By subtask, whose run gives it its state; or -1.
 * @property {(Step | undefined)[]} standings By lane.
 * @property {Counts} counts
 * @property {number | null} usefulLoad
 * @property {number} wasted In core-seconds: all that the timeline draws in stripes.
 * @property {Shunned[]} shunned
 */

/** What was known of a run's outcome at the time. @param {Run} run @param {number} time */
export function outcomeAt(run, time) {
  if (run.end === null || time < run.end) return "running";
  return run.superseded_at !== null && time < run.superseded_at ? "done" : run.outcome;
}

/** From when a wasted run's work is gone: what another run went on from is not. @param {Run} run */
export const wastedFrom = (run) => Math.min(run.kept_until ?? run.start, run.end ?? Infinity);

/** How many more subtasks each agent has after a reshuffle, with the greatest loss first. @param {Mark} reshuffle */
export function gainsIn(reshuffle) {
  /** @type {Map<string, number>} */
  const gains = new Map();
  for (const { from, to, subtasks } of reshuffle.moved ?? []) {
    if (from) gains.set(from, (gains.get(from) ?? 0) - subtasks);
    gains.set(to, (gains.get(to) ?? 0) + subtasks);
  }
  return [...gains].filter(([, gain]) => gain !== 0).sort((a, b) => a[1] - b[1]);
}

/** @type {Record<string, number>} */
const STATE_BY_OUTCOME = { running: RUNNING, done: DONE, failed: FAILED };

export class Story {
  /** @type {Lane[]} */ lanes = [];
  /** @type {Map<number, Run>} */ runs = new Map();
  /** @type {Transfer[]} */ transfers = [];
  /** @type {Mark[]} */ marks = [];
  /** @type {Mark[]} */ reshuffles = [];
  /** The latest time that it tells of. */
  now = 0;
  /** Of the commands, by name. @type {Map<string, number> | undefined} */ #positions;
  #found = { text: "", subtasks: /** @type {number[]} */ ([]) };

  /** @param {Graph} graph @param {TimelinePage} page The first. */
  constructor(graph, page) {
    this.graph = graph;
    this.page = page;
    this.#add(page);
  }

  /**
   * Reads what is new. It gives another story if the graph has grown, or the server has started afresh.
   * @param {string} id @param {Story} [story]
   */
  static async read(id, story) {
    do {
      const path = `tasks/${story?.status.id ?? id}`;
      /** @type {TimelinePage} */
      const page = await get(`${path}/timeline?cursor=${story?.page.cursor ?? ""}`);
      if (story?.page.edition === page.edition) {
        story.#add(page);
      } else {
        /** @type {Graph} */
        const graph = await get(`tasks/${page.status.id}/graph`);
        if (graph.edition === page.edition) story = new Story(graph, page);
      }
    } while (!story || story.page.more);
    return story;
  }

  /** @returns {Status} */
  get status() {
    return this.page.status;
  }

  get hasEnded() {
    return !isOpen(this.status.state);
  }

  /** @param {number} subtask */
  nameOf(subtask) {
    return this.graph.subtasks[subtask].name ?? "";
  }

  /** @param {string | null} name */
  positionOf(name) {
    if (name === null) return undefined;
    this.#positions ??= new Map(this.#commands().map((subtask) => [this.nameOf(subtask), subtask]));
    return this.#positions.get(name);
  }

  /** The commands with this in their names, whatever the case; first the one of just that name. @param {string} text */
  search(text) {
    if (text !== this.#found.text) {
      const [exact, lower] = [this.positionOf(text), text.toLowerCase()];
      const others = this.#commands().filter(
        (each) => text && each !== exact && this.nameOf(each).toLowerCase().includes(lower),
      );
      this.#found = { text, subtasks: exact === undefined ? others : [exact, ...others] };
    }
    return this.#found.subtasks;
  }

  /** Whether subtasks have run that the graph has ceased to have, since their rounds are over. */
  hasSettledRounds() {
    if (!this.status.loops) return false;
    const { done, reused } = this.status.subtasks;
    return done - reused > new Set([...this.runs.values()].map((run) => run.subtask)).size;
  }

  #commands() {
    return [...this.graph.subtasks.keys()].filter((subtask) => this.graph.subtasks[subtask].kind === "command");
  }

  /** Whether the agent had been lost, or had left, by then. @param {string | null} agent @param {number} time */
  isGone(agent, time) {
    const standings = this.lanes
      .filter((lane) => lane.agent === agent)
      .map(({ steps }) => steps.findLast((step) => step.time <= time));
    return standings.some(Boolean) && standings.every((step) => step?.state !== "member");
  }

  /** The one that answered the latest loss, or else the latest. @param {number} time */
  mostTellingReshuffle(time) {
    const past = this.reshuffles.filter((mark) => mark.time <= time);
    const latest = past.at(-1);
    const loss = latest && this.marks.findLast((mark) => mark.event === "lost" && mark.time <= latest.time);
    return loss ? past.find((mark) => mark.time >= loss.time) : latest;
  }

  /** @param {TimelinePage} page */
  #add(page) {
    this.page = page;
    this.lanes = page.lanes.map((lane, index) => ({ ...lane, steps: this.lanes[index]?.steps ?? [] }));
    for (const step of page.steps) this.lanes[step.lane].steps.push(step);
    for (const run of page.runs) {
      this.runs.set(run.id, run);
      this.now = Math.max(this.now, run.end ?? run.start, run.superseded_at ?? 0);
    }
    for (const transfer of page.transfers) this.transfers.push(transfer);
    this.marks = this.marks.concat(page.marks).sort((a, b) => a.time - b.time);
    this.reshuffles = this.marks.filter((mark) => mark.event === "reshuffled");
    this.now = Math.max(this.now, page.status.elapsed, this.marks.at(-1)?.time ?? 0);
    if (this.hasEnded && !page.more) this.#endAt(page.status.elapsed);
  }

  /** The agents' clocks may run a little ahead of the board's, whose word on the ending counts. @param {number} end */
  #endAt(end) {
    this.now = end;
    const steps = this.lanes.flatMap((lane) => lane.steps);
    for (const event of [...this.marks, ...steps]) event.time = Math.min(event.time, end);
    for (const span of [...this.runs.values(), ...this.transfers]) {
      span.start = Math.min(span.start, end);
      span.end = Math.min(span.end ?? end, end);
    }
    for (const run of this.runs.values()) run.superseded_at &&= Math.min(run.superseded_at, end);
  }

  /** @param {number} time @returns {Moment} */
  at(time) {
    const { subtasks } = this.graph;
    const states = new Uint8Array(subtasks.length);
    const lanes = new Int32Array(subtasks.length).fill(-1);
    let useful = 0;
    let wasted = 0;
    let hasFailed = false;
    for (const run of this.runs.values()) {
      if (run.start > time) continue;
      const state = STATE_BY_OUTCOME[outcomeAt(run, time)] ?? TO_REDO;
      const took = state === RUNNING ? time - run.start : (run.command_time ?? (run.end ?? time) - run.start);
      if (state === RUNNING || state === DONE) useful += (took + (run.resumed ?? 0)) * run.cores;
      else wasted += ((run.end ?? time) - wastedFrom(run)) * run.cores;
      hasFailed ||= state === FAILED;
      if (state < states[run.subtask]) continue;
      states[run.subtask] = state;
      lanes[run.subtask] = run.lane;
    }
    for (const [first, last] of this.page.reused) states.fill(REUSED, first, last + 1);
    const showsSkipped = hasFailed || (time >= this.now && this.status.subtasks.skipped > 0);
    if (showsSkipped) for (const [first, last] of this.page.skipped) states.fill(SKIPPED, first, last + 1);

    const isReplay = time < this.now;
    const isOver = this.hasEnded && !isReplay;
    if (isOver)
      states.forEach(
        (state, subtask) => (states[subtask] = state === WAITING ? NOT_RUN : state === TO_REDO ? UNFINISHED : state),
      );
    const held = this.#heldUntil(time);
    const isFound = (/** @type {Shunned} */ { agent }) =>
      this.marks.some((mark) => mark.event === "faulty" && mark.agent === agent && mark.time <= time);
    return {
      time,
      isReplay,
      isOver,
      shunned: isReplay ? this.page.shunned.filter(isFound) : this.page.shunned,
      states,
      lanes,
      wasted,
      standings: this.lanes.map((lane) => lane.steps.findLast((step) => step.time <= time)),
      counts: isReplay ? this.#count(states) : this.status.subtasks,
      usefulLoad: !isReplay
        ? this.status.useful_load
        : held > 0
          ? Math.min(useful / held, wasted > 0 ? 0.99 : 1)
          : null,
    };
  }

  /** In core-seconds. @param {number} time */
  #heldUntil(time) {
    let held = 0;
    for (const { steps } of this.lanes) {
      steps.forEach((step, index) => {
        held += step.cores * Math.max(Math.min(steps[index + 1]?.time ?? time, time) - step.time, 0);
      });
    }
    return held;
  }

  /** @param {Uint8Array} states @returns {Counts} */
  #count(states) {
    const of = STATES.map(() => 0);
    for (const state of states) of[state] += 1;
    const { total } = this.status.subtasks;
    return {
      total,
      done: of[DONE] + of[REUSED],
      running: of[RUNNING],
      failed: of[FAILED],
      skipped: of[SKIPPED],
      reused: of[REUSED],
    };
  }
}
