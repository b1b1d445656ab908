// A card that lists the pool's tasks a page at a time. What it looks for is kept in the address.
import { address, addressWith, setParams } from "./address.js";
import { get, Trouble } from "./api.js";
import { h, show } from "./dom.js";
import { empty, table } from "./parts.js";
import { number } from "./words.js";

/** @import { Found, ListedTask, User } from "./types.js" */

const STATES = ["open", "waiting", "running", "done", "failed", "cancelled", "rejected"];

/** @param {string} any What the empty choice is called. @param {string[]} values */
const options = (any, values) =>
  ["", ...values].map((value) => h("option", { value: value || true, "data-key": value }, value || any));

export class TaskList {
  #fields = {
    text: h("input", { type: "search", placeholder: "Name or id", "aria-label": "Name or id", maxlength: 200 }),
    user: h("select", { "aria-label": "User" }),
    state: h("select", { "aria-label": "State" }, options("Any state", STATES)),
  };
  #body = h("div");
  #kind;

  /**
   * @param {{ title: string, columns: import("./parts.js").Column<ListedTask>[], none: () => Node, needsBudget?: boolean }} kind
   * @param {AbortSignal} signal
   */
  constructor(kind, signal) {
    this.#kind = kind;
    const form = h("div", { class: "buttons filters", role: "search" }, Object.values(this.#fields));
    this.element = h(
      "section",
      { class: "card", "aria-label": kind.title },
      h("header", {}, h("h2", {}, kind.title), form),
      this.#body,
    );
    // The page's own refresh tells of any trouble.
    const refresh = () => void this.refresh().catch((error) => error instanceof Trouble || reportError(error));
    for (const [name, field] of Object.entries(this.#fields)) {
      field.addEventListener("input", () => {
        setParams({ [name]: field.value, from: "" }, { isStep: false });
        refresh();
      });
    }
    addEventListener("hashchange", refresh, { signal });
  }

  /** @param {User[]} users */
  offer(users) {
    const chosen = address().params.get("user") ?? "";
    show(
      this.#fields.user,
      options("Any user", [...new Set([...users.map((user) => user.name), chosen])].filter(Boolean)),
    );
    if (this.#fields.user.value !== chosen) this.#fields.user.value = chosen;
  }

  async refresh() {
    const asked = location.hash;
    const { params } = address();
    for (const [name, field] of Object.entries(this.#fields)) {
      if (field.value !== (params.get(name) ?? "")) field.value = params.get(name) ?? "";
    }
    const isFiltered = Object.keys(this.#fields).some((name) => params.has(name));
    if (this.#kind.needsBudget) params.set("budget", "");
    /** @type {Found} */
    const found = await get(`search?${params}`);
    if (asked !== location.hash) return;
    if (found.total === 0) return show(this.#body, isFiltered ? empty("No task matches.") : this.#kind.none());
    show(
      this.#body,
      table(this.#kind.columns, found.tasks, (task) => task.id),
      pager(found),
    );
  }
}

/** @param {Found} found */
function pager({ total, before, tasks, newer, older }) {
  const link = (/** @type {string} */ text, /** @type {string | null} */ from) =>
    h("a", { href: from !== null && addressWith({ from }), "data-key": text }, text);
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages of tasks" },
    h("small", {}, `${number(before + 1)} to ${number(before + tasks.length)} of ${number(total)}`),
    tasks.length < total && [link("Newest", newer === null ? null : ""), link("Newer", newer), link("Older", older)],
  );
}
