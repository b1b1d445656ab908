// A log as a terminal would show it. Whatever it holds, all that comes of it is text with a colour.
import { h } from "../dom.js";

/** A code can move the cursor no further to the right. */
const COLUMN_MAX = 500;
/** Past so many stretches of colour, the rest of a log is plain. */
const STRETCHES_MAX = 5000;

// A control sequence, a string such as a window's title, a short escape, a control character, or text. The first three
// may be cut off by the end of the log.
const TOKEN =
  // eslint-disable-next-line no-control-regex
  /\x1b\[([0-?]*)[ -/]*([@-~]|$)|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|([\0-\x08\n-\x1f\x7f-\x9f])|([^\0-\x08\n-\x1f\x7f-\x9f]+)/g;

/** @typedef {{ ink?: string, paper?: string, bold?: boolean, dim?: boolean, italic?: boolean, underlined?: boolean, inverse?: boolean }} Look */

/** @type {Record<number, Look>} */
const SWITCHES = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underlined: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underlined: false },
  27: { inverse: false },
  39: { ink: undefined },
  49: { paper: undefined },
};

/** Drawn toward the theme's own ink, so that it can be read in both. @param {number[]} levels */
const rgb = ([red = 0, green = 0, blue = 0]) => `color-mix(in srgb, rgb(${red} ${green} ${blue}) 65%, var(--text))`;

/** @param {number} index Among a terminal's 256. */
function paletteColour(index = 0) {
  if (index < 16) return `var(--ansi-${index % 8})`;
  if (index >= 232) return rgb(Array(3).fill(10 * index - 2312));
  return rgb([36, 6, 1].map((weight) => 51 * (Math.floor((index - 16) / weight) % 6)));
}

/** @param {Look} look @param {number[]} codes @returns {Look} */
function restyled(look, codes) {
  for (let code; (code = codes.shift()) !== undefined;) {
    const part = (code >= 40 && code < 50) || code >= 100 ? "paper" : "ink";
    if (code === 38 || code === 48) {
      look = { ...look, [part]: codes.shift() === 5 ? paletteColour(codes.shift()) : rgb(codes.splice(0, 3)) };
    } else if (/^([349]|10)[0-7]$/.test(String(code))) {
      look = { ...look, [part]: paletteColour(code % 10) };
    } else {
      look = code === 0 ? {} : { ...look, ...SWITCHES[code] };
    }
  }
  return look;
}

/** @param {Look} look */
function styleOf({ ink, paper, bold, dim, italic, underlined, inverse }) {
  const tint = inverse ? (ink ?? "var(--text)") : paper;
  return [
    ink && !inverse && `color: ${ink}`,
    tint && `background: color-mix(in srgb, ${tint} 25%, transparent)`,
    bold && "font-weight: 700",
    dim && "opacity: 0.7",
    italic && "font-style: italic",
    underlined && "text-decoration: underline",
  ]
    .filter(Boolean)
    .join("; ");
}

const BLANK = { letter: " ", style: "" };

class Screen {
  /** @type {{ letter: string, style: string }[][]} */ lines = [[]];
  #row = 0;
  #column = 0;
  /** @type {Look} */ #look = {};

  /** @param {string} text */
  write(text) {
    const line = this.lines[this.#row];
    const style = styleOf(this.#look);
    while (line.length < this.#column) line.push(BLANK);
    for (const letter of text) line[this.#column++] = { letter, style };
  }

  /** @param {string} character */
  control(character) {
    if (character === "\n" && ++this.#row === this.lines.length) this.lines.push([]);
    if (character === "\n" || character === "\r") this.#column = 0;
    if (character === "\b") this.#column = Math.max(this.#column - 1, 0);
  }

  /** Those that progress bars use. None clears the screen, since that would hide the log. @param {string} command @param {number[]} codes */
  obey(command, codes) {
    const count = codes[0] || 1;
    const line = this.lines[this.#row];
    if (command === "m") this.#look = restyled(this.#look, codes);
    if (command === "A" || command === "F") this.#row = Math.max(this.#row - count, 0);
    if (command === "B" || command === "E") this.#row = Math.min(this.#row + count, this.lines.length - 1);
    if (command === "E" || command === "F") this.#column = 0;
    if (command === "C") this.#column = Math.max(Math.min(this.#column + count, COLUMN_MAX), this.#column);
    if (command === "D") this.#column = Math.max(this.#column - count, 0);
    if (command === "G") this.#column = Math.min(count - 1, COLUMN_MAX);
    if (command !== "K") return;
    if (codes[0] === 1) line.fill(BLANK, 0, this.#column + 1);
    else line.length = codes[0] === 2 ? 0 : Math.min(line.length, this.#column);
  }
}

/** @param {string} log @returns {{ text: string, style: string }[]} */
export function stretchesOf(log) {
  const screen = new Screen();
  for (const [, codes, command, control, text] of log.matchAll(TOKEN)) {
    if (text) screen.write(text);
    else if (control) screen.control(control);
    else if (command && /^[\d;:]*$/.test(codes)) screen.obey(command, codes.split(/::?|;/).map(Number));
  }
  let last = { text: "", style: "" };
  const stretches = [last];
  screen.lines.forEach((line, row) => {
    for (const cell of row > 0 ? [{ letter: "\n", style: "" }, ...line] : line) {
      const style = stretches.length < STRETCHES_MAX ? cell.style : "";
      if (style !== last.style) stretches.push((last = { text: "", style }));
      last.text += cell.letter;
    }
  });
  return stretches;
}

/** For a sentence that quotes a log, whose codes must not overwrite the rest of it. @param {string} sentence */
export const withoutCodes = (sentence) => [...sentence.matchAll(TOKEN)].map(([, , , , text]) => text ?? "").join("");

/** @param {string} log */
export const plainText = (log) =>
  stretchesOf(log)
    .map(({ text }) => text)
    .join("");

/** @param {ReturnType<typeof stretchesOf>} stretches */
export const terminal = (stretches) =>
  h(
    "div",
    { class: "log", tabindex: 0 },
    h(
      "pre",
      {},
      stretches.map(({ text, style }) => (style ? h("span", { style }, text) : text)),
    ),
  );
