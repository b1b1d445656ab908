const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 6 });

/** @param {number} value */
export const number = (value) => numbers.format(value);

/** @param {number} value */
export const signed = (value) => `${value < 0 ? "−" : "+"}${number(Math.abs(value))}`;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** Only for the page's own words: what the server says may begin with a name. @param {string} text */
export const capitalised = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}`;

/** As the commands print it: `12ms`, `3.4s`, `2m05s`, `1h12m`. @param {number} seconds */
export function duration(seconds) {
  const two = (/** @type {number} */ value) => String(Math.floor(value)).padStart(2, "0");
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)}ms`;
  if (seconds < 59.95) return `${seconds.toFixed(1)}s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)}m${two(whole % 60)}s`;
  if (whole < 172_800) return `${Math.floor(whole / 3600)}h${two((whole % 3600) / 60)}m`;
  return `${Math.floor(whole / 86_400)}d${two((whole % 86_400) / 3600)}h`;
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB`;
}

/** @param {string} state A task's. */
export const isOpen = (state) => state === "waiting" || state === "running";

/** Where the loop that is under way stands, if there is one. @param {import("./types.js").Loop[]} [loops] */
export function roundOf(loops) {
  const open = loops?.find((loop) => !loop.ended);
  if (!open) return undefined;
  const where = open.round === null ? "before a loop" : `round ${number(open.round)} of at most ${number(open.cap)}`;
  return `${where}, end not yet known`;
}
