// What pages are built from.
import { h } from "./dom.js";
import { number } from "./words.js";

/** @import { Child } from "./dom.js" */

/** No state is told by its colour alone. @type {Record<string, [sign: string, tone: string]>} */
const LOOKS = {
  waiting: ["○", "quiet"],
  "for sale": ["○", "warn"],
  queued: ["○", "quiet"],
  running: ["▶", "busy"],
  done: ["✓", "good"],
  reused: ["↺", "quiet"],
  skipped: ["–", "quiet"],
  "not run": ["–", "quiet"],
  unfinished: ["■", "warn"],
  shunned: ["!", "bad"],
  failed: ["✕", "bad"],
  rejected: ["✕", "bad"],
  cancelled: ["■", "warn"],
  lost: ["✕", "bad"],
  blacklisted: ["✕", "bad"],
  retried: ["↻", "bad"],
  retrying: ["↻", "bad"],
  doubted: ["?", "bad"],
  faulty: ["!", "bad"],
  stopped: ["■", "warn"],
  superseded: ["↻", "bad"],
  "to redo": ["↻", "bad"],
  posted: ["●", "quiet"],
  joined: ["+", "busy"],
  returned: ["+", "good"],
  left: ["–", "quiet"],
  execute: ["▶", "busy"],
  "choose-subtask": ["◆", "warn"],
  "join-community": ["+", "warn"],
  "on track": ["✓", "good"],
  met: ["✓", "good"],
  "at risk": ["!", "warn"],
  "cannot be met": ["✕", "bad"],
  missed: ["✕", "bad"],
};

/** @param {string} state */
export function lookOf(state) {
  const [sign, tone] = LOOKS[state] ?? ["○", "quiet"];
  return { sign, tone };
}

/** @param {string} state */
export function badge(state) {
  const { sign, tone } = lookOf(state);
  return h("span", `badge ${tone}`, h("span", { "aria-hidden": "true" }, sign), state);
}

/** @param {string} title @param {Child[]} content */
export const card = (title, ...content) =>
  h(
    "section",
    { class: "card", "aria-label": title, "data-key": title },
    h("header", {}, h("h2", {}, title)),
    ...content,
  );

/** A figure, with more about it below. @param {string} title @param {Child} figure @param {Child[]} more */
export const tile = (title, figure, ...more) =>
  h("section", { class: "card tile", "aria-label": title }, h("h2", {}, title), h("p", "figure", figure), ...more);

/** The commands' own messages quote what to type in backticks. @param {string} text */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {string} id @param {string} name */
export const taskLink = (id, name) => h("a", { href: `#/task/${id}`, "data-key": id }, name);

/** @template Item @param {Item[]} items @param {(item: Item) => number} value */
export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

/** @param {Child[]} content */
export const remark = (...content) => h("p", "remark", ...content);

/** Says why there is nothing, and what to type. @param {string} why @param {string} [command] */
export const empty = (why, command) => h("div", "empty", h("p", {}, prose(why)), command && h("code", {}, command));

/** Only repeats figures that stand beside it. @param {[share: number, tone: string][]} parts */
export const meter = (...parts) =>
  h(
    "div",
    { class: "meter", "aria-hidden": "true" },
    parts.map(([share, tone]) => h("span", { class: tone, style: `width: ${100 * Math.min(share || 0, 1)}%` })),
  );

/** @param {Partial<import("./types.js").Counts> & { total: number }} counts */
export const progress = ({ total, done = 0, running = 0, failed = 0, skipped = 0 }) =>
  meter([done / total, "good"], [running / total, "busy"], [(failed + skipped) / total, failed > 0 ? "bad" : "ahead"]);

/**
 * @template Row
 * @typedef {{ title: string, cell: (row: Row) => Child, numeric?: boolean }} Column
 */

const ROWS_MAX = 500;

/** A meter with its figure. @param {number} share @param {string} figure */
export const gauge = (share, figure) => h("div", "gauge", meter([share, "busy"]), figure);

/**
 * @template Row @param {Column<Row>[]} columns @param {Row[]} rows
 * @param {(row: Row) => string} [keyOf] Keeps the focus with a row while others come and go.
 */
export function table(columns, rows, keyOf) {
  const align = (/** @type {Column<Row>} */ column) => ({ class: column.numeric && "numeric" });
  const line = (/** @type {Row} */ row) =>
    h(
      "tr",
      { "data-key": keyOf?.(row) },
      columns.map((column) => h("td", { ...align(column), "data-title": column.title }, column.cell(row))),
    );
  return h(
    "div",
    { class: "scroll", tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          columns.map((column) => h("th", align(column), column.title)),
        ),
      ),
      h("tbody", {}, rows.slice(0, ROWS_MAX).map(line)),
    ),
    rows.length > ROWS_MAX && remark(`and ${number(rows.length - ROWS_MAX)} more`),
  );
}
