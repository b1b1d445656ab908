import { get } from "../api.js";
import { h, onClick, show } from "../dom.js";
import { card } from "../parts.js";
import { Drawer } from "./drawer.js";
import { figuresOf } from "./figures.js";
import { GraphCard } from "./graph.js";
import { showTip } from "./paint.js";
import { Replay } from "./replay.js";
import { Story } from "./story.js";
import { Timeline } from "./timeline.js";
import { turnsOf } from "./turns.js";

/**
 * @typedef {object} Scene What every part of the page draws.
 * @property {Story} story
 * @property {import("./story.js").Moment} moment
 * @property {number | undefined} subtask The one whose drawer is open.
 * @property {import("../types.js").Mark | undefined} reshuffle The one whose moves are shown.
 *
 * @typedef {Pick<TaskPage, "choose" | "find" | "redraw">} Controls
 */

class TaskPage {
  #root;
  #id;
  #figures = h("div", "figures");
  #turns = h("ol", { class: "turns", tabindex: 0 });
  #drawer = new Drawer();
  #graph = new GraphCard(this);
  #replay;
  #timeline;
  /** @type {Story | undefined} */ #story;
  /** By name, since positions change as a graph grows. @type {string | undefined} */ #subtask;
  /** @type {number | undefined} */ #reshuffle;
  /** Where the keyboard was before the drawer opened. @type {Element | null} */ #opener = null;

  /** @param {HTMLElement} root @param {string} id @param {AbortSignal} signal */
  constructor(root, id, signal) {
    this.#root = root;
    this.#id = id;
    this.signal = signal;
    this.#replay = new Replay(() => this.redraw(), signal);
    this.#timeline = new Timeline(this, this.#replay.element);
    onClick(root, "subtask", (subtask) => this.choose(Number(subtask)));
    onClick(root, "name", (name) => this.find(name));
    onClick(root, "close", () => this.#close());
    onClick(root, "reshuffle", (index) => {
      this.#reshuffle = Number(index) === this.#reshuffle ? undefined : Number(index);
      this.redraw();
    });
    addEventListener("keydown", (event) => event.key === "Escape" && this.#close(), { signal });
    for (const event of ["resize", "themechange"]) addEventListener(event, () => this.redraw(), { signal });
    signal.addEventListener("abort", () => showTip({ clientX: 0, clientY: 0 }));
  }

  async refresh() {
    if (this.#story?.hasEnded && !this.#story.page.more) {
      // Nothing changes any more, but for whether the server is there, and which task is the latest.
      const { id } = await get(`tasks/${this.#id}`);
      if (id !== this.#story.status.id) return void dispatchEvent(new Event("hashchange"));
      if (this.#subtask === undefined && this.#figures.isConnected) return;
    }
    if (!this.#story?.hasEnded || this.#story.page.more) this.#story = await Story.read(this.#id, this.#story);
    if (this.#subtask !== undefined) await this.#drawer.readLogs(this.#story, this.#subtask);
    this.redraw();
  }

  /** @param {number} subtask */
  choose(subtask) {
    if (!this.#story) return;
    if (!this.#drawer.element.contains(document.activeElement)) this.#opener = document.activeElement;
    this.#subtask = this.#story.nameOf(subtask);
    void this.#drawer.readLogs(this.#story, this.#subtask).then(() => this.redraw());
    this.redraw();
    this.#drawer.element.focus();
  }

  /** Opens the subtask of this name, or else the first with it in its name. @param {string} text */
  find(text) {
    const names = this.#story?.graph.subtasks.map(({ kind, name }) => (kind === "command" && name) || "") ?? [];
    const found = names.includes(text)
      ? names.indexOf(text)
      : names.findIndex((name) => name.toLowerCase().includes(text.toLowerCase()));
    if (text && found >= 0) this.choose(found);
    return found >= 0;
  }

  #close() {
    if (this.#subtask === undefined) return;
    this.#subtask = undefined;
    this.redraw();
    if (this.#opener instanceof HTMLElement) this.#opener.focus();
  }

  redraw() {
    const story = this.#story;
    if (!story || this.signal.aborted) return;
    if (!this.#figures.isConnected) {
      const columns = h("div", "columns", this.#graph.element, card("What happened", this.#turns));
      this.#root.replaceChildren(this.#figures, this.#timeline.element, columns, this.#drawer.element);
    }
    const moment = story.at(this.#replay.timeIn(story));
    const subtask =
      this.#subtask === undefined ? -1 : story.graph.subtasks.findIndex(({ name }) => name === this.#subtask);
    const reshuffle = story.reshuffles[this.#reshuffle ?? -1] ?? story.mostTellingReshuffle(moment.time);
    const scene = { story, moment, subtask: subtask < 0 ? undefined : subtask, reshuffle };

    document.title = `${story.status.name}: ${story.status.state} · Artel`;
    show(this.#figures, figuresOf(scene));
    show(this.#turns, ...turnsOf(scene));
    this.#drawer.draw(scene);
    this.#graph.draw(scene);
    this.#timeline.draw(scene);
  }
}

/** @type {import("../types.js").Page} */
export default {
  name: "task",
  title: "Task",
  open(root, id, signal) {
    const page = new TaskPage(root, encodeURIComponent(id || "last"), signal);
    return () => page.refresh();
  },
};
