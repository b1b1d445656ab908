import { h } from "./dom.js";
import { badge, card, table } from "./parts.js";
import { number } from "./words.js";

/** @import { Agent, Volunteer } from "./types.js" */

/** @param {Agent} node @returns {node is Volunteer} */
export const isVolunteer = (node) => "credential" in node;

/** @type {import("./parts.js").Column<Volunteer>[]} */
const COLUMNS = [
  { title: "Name", cell: (volunteer) => h("b", {}, volunteer.name) },
  { title: "Mode", cell: (volunteer) => badge(volunteer.blacklisted ? "blacklisted" : volunteer.mode) },
  { title: "Credential", cell: (volunteer) => volunteer.credential },
  { title: "Cores", cell: (volunteer) => number(volunteer.cores), numeric: true },
  { title: "Checks passed", cell: (volunteer) => number(volunteer.checks_passed), numeric: true },
  { title: "Credibility", cell: (volunteer) => volunteer.credibility.toFixed(5), numeric: true },
];

/** Nothing in a pool that has had no volunteers. @param {Volunteer[]} present @param {string[]} blacklist */
export const volunteerCards = (present, blacklist) => [
  present.length > 0 && card("Volunteers", table(COLUMNS, present)),
  blacklist.length > 0 && card("Blacklist", table([{ title: "Credential", cell: (name) => name }], blacklist)),
];
