// A canvas cannot read the style sheet, so its colours are looked up for it.
import { h } from "../dom.js";

const AGENT_COLOURS = 8;

/** The style that gives an element its agent's colour. @param {number} lane */
export const agentStyle = (lane) => `--agent: var(${lane < 0 ? "--quiet" : `--agent-${lane % AGENT_COLOURS}`})`;

/** @type {Map<string, string>} */
const colours = new Map();
addEventListener("themechange", () => colours.clear());

/** @param {string} name Of a custom property, without its dashes. */
export function colour(name) {
  let value = colours.get(name);
  if (!value) {
    const probe = document.body.appendChild(h("span", { style: `color: var(--${name})` }));
    colours.set(name, (value = getComputedStyle(probe).color));
    probe.remove();
  }
  return value;
}

/** @param {number} lane */
export const agentColour = (lane) => colour(`agent-${lane % AGENT_COLOURS}`);

/** Empties a canvas, and makes it sharp at this size. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function blank(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.cssText = `width: ${width}px; height: ${height}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `500 11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} reach */
export function cross(pen, x, y, reach) {
  pen.beginPath();
  for (const side of [-reach, reach]) {
    pen.moveTo(x - reach, y + side);
    pen.lineTo(x + reach, y - side);
  }
  pen.stroke();
}

/** @param {CanvasRenderingContext2D} pen @param {number} x @param {number} y @param {number} radius */
export function disc(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
}

/** The stripes of wasted work. @param {CanvasRenderingContext2D} pen */
export function hatching(pen) {
  const side = 6;
  const tile = blank(h("canvas"), side, side);
  tile.fillStyle = colour("bad-tint");
  tile.fillRect(0, 0, side, side);
  tile.strokeStyle = colour("hatch");
  tile.lineWidth = 1.5;
  for (const shift of [-side, 0, side]) {
    tile.moveTo(shift - 1, side + 1);
    tile.lineTo(shift + side + 1, -1);
  }
  tile.stroke();
  const pattern = /** @type {CanvasPattern} */ (pen.createPattern(tile.canvas, "repeat"));
  pattern.setTransform(new DOMMatrix().scale(1 / devicePixelRatio));
  return pattern;
}

const tip = h("div", { class: "tip", hidden: true });

/** With no text, it goes away. @param {{ clientX: number, clientY: number }} at @param {string} [text] */
export function showTip(at, text) {
  if (!tip.isConnected) document.body.append(tip);
  tip.hidden = !text;
  tip.textContent = text ?? "";
  tip.style.left = `${Math.max(Math.min(at.clientX + 12, innerWidth - tip.offsetWidth - 20), 0)}px`;
  tip.style.top = `${at.clientY + 16}px`;
}
