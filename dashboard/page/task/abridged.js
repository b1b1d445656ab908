import { h } from "../dom.js";
import { number } from "../words.js";

const ITEMS_PER_CLICK = 200;

/**
 * The first of some items, and a button that shows more of them.
 * @template Item
 * @param {import("./page.js").Scene} scene @param {string} list Names it among the scene's.
 * @param {Item[]} items @param {number} first How many show unasked. @param {(item: Item) => Node} draw
 */
export function abridged({ lengths }, list, items, first, draw) {
  const shown = items.slice(0, Math.max(lengths.get(list) ?? 0, first));
  const rest = items.length - shown.length;
  const button = h(
    "button",
    {
      class: "more",
      "data-key": "more",
      "data-list": list,
      "data-length": rest > 0 ? shown.length + ITEMS_PER_CLICK : 0,
    },
    rest > 0 ? `and ${number(rest)} more` : "show fewer",
  );
  return [...shown.map(draw), items.length > first && button];
}
