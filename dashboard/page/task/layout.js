// Where the graph's boxes go. A box is one subtask, or many that are folded together.

/**
 * @import { Graph } from "../types.js"
 * @typedef {object} Box
 * @property {string} title
 * @property {number[]} subtasks Commands, but for a box that is one junction or placeholder.
 * @property {Set<Box>} parents
 * @property {boolean} loops Some of its subtasks wait on others in it, or in a later box.
 * @property {number} column
 * @property {number} x @property {number} y @property {number} width @property {number} height
 * @property {number} cell The side of a folded subtask.
 */

export const UNFOLDED_MAX = 500;
/** With less room than this, the graph runs downward. */
export const STACKED_BELOW = 480;
const SMALL_GRAPH_MAX = 48;
const SMALL_COLUMN_MAX = 9;
const SMALL_ROW_MAX = 2;
const FOLDS_MAX = 40;
const STAGES_MAX = 6;
const SINGLE = { width: 136, height: 42 };
const GAP = { x: 44, y: 12 };
const CELLS_HEIGHT = 250;
const FOLD_PADDING = 20;
const FOLD_TEXT_HEIGHT = 58;

/** How many commands lie before each subtask, at most. @param {Graph} graph */
function depthsOf({ subtasks }) {
  const depths = new Uint32Array(subtasks.length);
  subtasks.forEach(({ parents }, subtask) => {
    for (const parent of parents)
      depths[subtask] = Math.max(depths[subtask], depths[parent] + (subtasks[parent].kind === "junction" ? 0 : 1));
  });
  return depths;
}

/** @param {Graph} graph @param {number} room */
export function isSmall(graph, room) {
  if (graph.subtasks.length > SMALL_GRAPH_MAX) return false;
  const depths = [...depthsOf(graph)];
  const most = room < STACKED_BELOW ? SMALL_ROW_MAX : SMALL_COLUMN_MAX;
  return depths.every((depth) => depths.filter((other) => other === depth).length <= most);
}

/** By `foreach`; or by depth, where there are too many rules, as in an imported trace. @param {Graph} graph @returns {(subtask: number) => string} */
function foldsOf(graph) {
  if (graph.rules.length <= FOLDS_MAX) return (subtask) => graph.rules[graph.subtasks[subtask].rule].name;
  const depths = depthsOf(graph);
  const levels = depths.reduce((most, depth) => Math.max(most, depth)) + 1;
  const band = Math.ceil(levels / STAGES_MAX);
  return (subtask) => {
    const first = depths[subtask] - (depths[subtask] % band) + 1;
    return band === 1 ? `level ${first}` : `levels ${first} to ${Math.min(first + band - 1, levels)}`;
  };
}

/** In an order in which each comes after its parents. @param {Graph} graph @param {boolean} folded */
function boxesOf(graph, folded) {
  const foldOf = foldsOf(graph);
  /** @type {Map<string | number, Box>} */ const boxes = new Map();
  /** By subtask, the boxes that its children hang on. @type {Box[][]} */ const outlets = [];
  graph.subtasks.forEach(({ kind, name, parents }, subtask) => {
    const inlets = parents.flatMap((parent) => outlets[parent]);
    if (folded && kind === "junction") return outlets.push([...new Set(inlets)]);
    const isFolded = folded && kind === "command";
    const key = isFolded ? foldOf(subtask) : subtask;
    const box = boxes.get(key) ?? {
      title: isFolded ? String(key) : (name ?? ""),
      subtasks: [],
      parents: new Set(),
      loops: false,
      column: 0,
      x: 0,
      y: 0,
      ...SINGLE,
      cell: 0,
    };
    boxes.set(key, box);
    box.subtasks.push(subtask);
    for (const inlet of inlets) box.parents.add(inlet);
    if (kind === "junction") box.width = box.height = 10;
    return outlets.push([box]);
  });

  /** @type {Set<Box>} */ const ordered = new Set();
  /** @type {Set<Box>} */ const entered = new Set();
  const order = (/** @type {Box} */ box) => {
    entered.add(box);
    for (const parent of box.parents) {
      if (!entered.has(parent) && !waitsOn(parent, box)) order(parent);
      if (ordered.has(parent)) box.column = Math.max(box.column, parent.column + 1);
      else box.loops = box.parents.delete(parent);
    }
    ordered.add(box);
  };
  for (const box of boxes.values()) if (!entered.has(box)) order(box);
  return [...ordered];
}

/** @param {Box} box @param {Box} other */
function waitsOn(box, other) {
  const ancestors = new Set(box.parents);
  for (const ancestor of ancestors) for (const parent of ancestor.parents) ancestors.add(parent);
  return ancestors.has(other);
}

/** @param {Box} box @param {number} width @param {number} height What its cells may take. */
function sizeFold(box, width, height) {
  const count = box.subtasks.length;
  const room = width - FOLD_PADDING;
  box.cell = Math.max(Math.min(Math.round(Math.sqrt((room * height) / count)), 16), 1);
  box.width = width;
  box.height = FOLD_TEXT_HEIGHT + Math.ceil(count / Math.floor(room / box.cell)) * box.cell;
}

/** @param {Box} box */
export const cellsPerRow = (box) => Math.floor((box.width - FOLD_PADDING) / box.cell);

/** From top to bottom, each column in as many rows as it takes. @param {Box[][]} columns @param {number} room */
function stack(columns, room) {
  let y = 0;
  for (const column of columns) {
    const width = Math.floor((room - GAP.y) / SMALL_ROW_MAX);
    for (let first = 0; first < column.length; first += SMALL_ROW_MAX) {
      const row = column.slice(first, first + SMALL_ROW_MAX);
      row.forEach((box, place) => {
        if (box.subtasks.length > 1) sizeFold(box, row.length === 1 ? room : width, CELLS_HEIGHT / 2);
        else if (box.width === SINGLE.width) box.width = width;
        box.x = ((place + 0.5) * (room + GAP.y)) / row.length - (box.width + GAP.y) / 2;
        box.y = y;
      });
      y += Math.max(...row.map((box) => box.height)) + GAP.y;
    }
    y += GAP.y;
  }
  return { boxes: columns.flat(), width: room, height: Math.max(y - 2 * GAP.y, 0) };
}

/** From left to right, with spare width going to the largest folds. @param {Graph} graph @param {boolean} folded @param {number} room */
export function layOut(graph, folded, room) {
  const boxes = boxesOf(graph, folded);
  /** @type {Box[][]} */ const columns = [];
  for (const box of boxes) (columns[box.column] ??= []).push(box);
  if (room < STACKED_BELOW) return stack(columns, room);

  const wishes = columns.map((column) => Math.max(...column.map((box) => 16 * Math.sqrt(box.subtasks.length - 1))));
  const wished = wishes.reduce((sum, wish) => sum + wish, 0);
  const widths = columns.map((column) => Math.max(...column.map((box) => box.width)));
  const spare = Math.max(room - widths.reduce((sum, width) => sum + width + GAP.x, -GAP.x), 0);
  const gap = GAP.x + Math.min(Math.max(spare - wished, 0) / columns.length, 36);

  let x = 0;
  let height = 0;
  columns.forEach((column, index) => {
    const width = widths[index] + Math.floor(wishes[index] * Math.min(spare / wished || 0, 1));
    const middle = (/** @type {Box} */ box) =>
      [...box.parents].reduce((sum, parent) => sum + parent.y + parent.height / 2, 0) / (box.parents.size || 1);
    for (const box of column)
      if (box.subtasks.length > 1) sizeFold(box, width, Math.max(CELLS_HEIGHT / column.length, 80));
    const total = column.reduce((sum, box) => sum + box.height + GAP.y, -GAP.y);
    let y = -total / 2;
    for (const box of column.sort((a, b) => middle(a) - middle(b))) {
      box.x = x + (width - box.width) / 2;
      box.y = y;
      y += box.height + GAP.y;
    }
    x += width + gap;
    height = Math.max(height, total);
  });
  for (const box of boxes) box.y += height / 2;
  return { boxes: columns.flat(), width: Math.max(x - gap, 0), height };
}
