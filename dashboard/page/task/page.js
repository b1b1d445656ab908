import { address, pinPath, setParams } from "../address.js";
import { get } from "../api.js";
import { h, onClick, show } from "../dom.js";
import { card } from "../parts.js";
import { Drawer } from "./drawer.js";
import { figuresOf } from "./figures.js";
import { GraphCard } from "./graph.js";
import { Loops } from "./loops.js";
import { showTip } from "./paint.js";
import { Replay } from "./replay.js";
import { rulesCard, shunnedCard } from "./rules.js";
import { Story } from "./story.js";
import { Timeline } from "./timeline.js";
import { turnsOf } from "./turns.js";

/**
 * @typedef {object} Scene What every part of the page draws.
 * @property {Story} story
 * @property {import("./story.js").Moment} moment
 * @property {number | undefined} subtask The one whose drawer is open.
 * @property {number[]} matches The subtasks that Find has found.
 * @property {import("../types.js").Mark | undefined} reshuffle The one whose moves are shown.
 * @property {Map<string, number>} lengths How much the user has asked to see of each abridged list.
 *
 * @typedef {Pick<TaskPage, "choose" | "find" | "redraw">} Controls
 */

/** By name, since positions change as a graph grows. */
const chosenName = () => address().params.get("subtask");

class TaskPage {
  #root;
  #id;
  #figures = h("div", "stack");
  #shunned = h("div", "stack");
  #rules = h("div", "stack");
  #turns = h("ol", { class: "turns", tabindex: 0 });
  #drawer = new Drawer();
  #graph = new GraphCard(this);
  #loops = new Loops(this);
  #replay;
  #timeline;
  #sought = "";
  /** @type {Map<string, number>} */ #lengths = new Map();
  /** @type {Story | undefined} */ #story;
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
    onClick(root, "name", (name) => this.choose(this.#story?.positionOf(name)));
    onClick(root, "step", (step) => this.find(this.#sought, Number(step)));
    onClick(root, "close", () => this.#close());
    onClick(root, "list", (list, button) => {
      this.#lengths.set(list, Number(button.dataset.length));
      this.redraw();
    });
    onClick(root, "reshuffle", (index) => {
      this.#reshuffle = Number(index) === this.#reshuffle ? undefined : Number(index);
      this.redraw();
    });
    addEventListener("keydown", (event) => event.key === "Escape" && this.#close(), { signal });
    addEventListener("hashchange", () => this.#followAddress(), { signal });
    for (const event of ["resize", "themechange"]) addEventListener(event, () => this.redraw(), { signal });
    signal.addEventListener("abort", () => showTip({ clientX: 0, clientY: 0 }));
  }

  async refresh() {
    const isWhole = this.#story?.hasEnded && !this.#story.page.more;
    // Of an ended task, all that can change is whether the server is there.
    if (isWhole) await get(`tasks/${this.#story?.status.id}`);
    const story = (this.#story = isWhole && this.#story ? this.#story : await Story.read(this.#id, this.#story));
    if (this.signal.aborted) return;
    pinPath(`/task/${story.status.id}`);
    const name = chosenName();
    const [hasNewRounds] = await Promise.all([
      this.#loops.read(story),
      name !== null && this.#drawer.read(story, name),
    ]);
    if (!isWhole || hasNewRounds || name !== null || !this.#figures.isConnected) this.redraw();
  }

  /** Opens its drawer, and takes the keyboard there. @param {number | undefined} subtask */
  choose(subtask) {
    if (subtask === undefined) return;
    this.#open(subtask);
    this.#drawer.element.focus();
  }

  /**
   * Opens the next subtask with this in its name, or the one before. Returns whether there is any.
   * @param {string} text @param {number} step
   */
  find(text, step) {
    const isSame = text === this.#sought;
    this.#sought = text;
    const matches = this.#story?.search(text) ?? [];
    const place = isSame ? matches.indexOf(this.#story?.positionOf(chosenName()) ?? -1) : -1;
    if (matches.length > 0) this.#open(matches[place < 0 ? 0 : (place + step + matches.length) % matches.length]);
    this.#graph.revealChosen();
    return matches.length > 0;
  }

  /** Going from one subtask to another is no step, so that Back closes the drawer. @param {number} subtask */
  #open(subtask) {
    if (!this.#drawer.element.contains(document.activeElement)) this.#opener = document.activeElement;
    setParams({ subtask: this.#story?.nameOf(subtask) ?? "" }, { isStep: chosenName() === null });
    this.#followAddress();
  }

  #close() {
    if (chosenName() === null) return;
    setParams({ subtask: "" }, { isStep: true });
    this.#followAddress();
  }

  #followAddress() {
    const name = chosenName();
    const wasOpen = !this.#drawer.element.hidden;
    if (this.#story && name !== null) void this.#drawer.read(this.#story, name).then(() => this.redraw());
    this.redraw();
    if (name === null && wasOpen && this.#opener instanceof HTMLElement) this.#opener.focus();
  }

  redraw() {
    const story = this.#story;
    if (!story || this.signal.aborted) return;
    if (!this.#figures.isConnected) {
      const columns = h("div", "columns", this.#graph.element, card("What happened", this.#turns));
      this.#root.replaceChildren(
        this.#figures,
        this.#timeline.element,
        this.#shunned,
        this.#loops.element,
        columns,
        this.#rules,
        this.#drawer.element,
      );
    }
    const moment = story.at(this.#replay.timeIn(story));
    const picked = story.reshuffles[this.#reshuffle ?? -1];
    /** @type {Scene} */
    const scene = {
      story,
      moment,
      subtask: story.positionOf(chosenName()),
      matches: story.search(this.#sought),
      reshuffle: picked && picked.time <= moment.time ? picked : story.mostTellingReshuffle(moment.time),
      lengths: this.#lengths,
    };

    document.title = `${story.status.name}: ${story.status.state} · Artel`;
    show(this.#figures, figuresOf(scene));
    show(this.#shunned, shunnedCard(scene));
    show(this.#turns, ...turnsOf(scene));
    show(this.#rules, rulesCard(scene));
    for (const part of [this.#drawer, this.#loops, this.#graph, this.#timeline]) part.draw(scene);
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
