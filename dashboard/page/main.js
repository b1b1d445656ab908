import { address, takeNewPath } from "./address.js";
import { rememberToken, Trouble } from "./api.js";
import { h, show } from "./dom.js";
import market from "./market.js";
import { card, empty, remark } from "./parts.js";
import pool from "./pool.js";
import { report } from "./report.js";
import task from "./task/page.js";
import { setUpTheme } from "./theme.js";
import { capitalised } from "./words.js";

/** In the order of the top bar. The first is the home page. */
const PAGES = report ? [task] : [pool, task, market];

const REFRESH_MS = 500;
const RETRY_MS = 1500;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} text @param {string} tone @param {string} [trouble] */
function showLink(text, tone, trouble) {
  show(element("link"), h("span", `badge ${tone}`, h("span", { "aria-hidden": "true" }, trouble ? "✕" : "●"), text));
  show(element("trouble"), trouble && h("p", {}, trouble));
}

function askForToken() {
  const field = h("input", {
    type: "password",
    "aria-label": "Token",
    autocomplete: "current-password",
    required: true,
  });
  const form = h("form", "token", field, h("button", {}, "Open"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    rememberToken(field.value);
    void visit(true);
  });
  const hint = remark("It is in the file that was given to ", h("code", {}, "--web-token"), ".");
  element("main").replaceChildren(h("div", "narrow", card("This dashboard needs its token", hint, form)));
  showLink("Locked", "warn");
  field.focus();
}

let visiting = new AbortController();

/** Opens the page that the address names, and keeps it fresh until another is opened. */
async function visit(hasNewToken = false) {
  visiting.abort();
  const { signal } = (visiting = new AbortController());
  const [, name, rest = ""] = address().path.split("/");
  const page = PAGES.find((one) => one.name === name) ?? PAGES[0];
  show(
    element("pages"),
    !report && PAGES.map((one) => h("a", { href: `#/${one.name}`, "aria-current": one === page && "page" }, one.title)),
  );
  document.title = `${page.title} · Artel`;

  const root = h("div", `page ${page.name}`);
  const refresh = page.open(root, rest, signal);
  element("main").replaceChildren(root);
  while (!signal.aborted) {
    const trouble = await refresh().catch((/** @type {unknown} */ error) => {
      if (error instanceof Trouble) return error;
      reportError(error);
      return new Trouble(0, `this page has a bug (${error})`);
    });
    if (signal.aborted) return;
    if (!trouble) {
      if (report) return showLink("Report", "quiet");
      showLink("Live", "good");
    } else if (trouble.status === 401) {
      askForToken();
      return show(element("trouble"), hasNewToken && h("p", {}, "That is not the token."));
    } else if (trouble.status === 404 || trouble.status === 400) {
      showLink("Live", "good");
      root.replaceChildren(card(page.title, empty(trouble.message)));
    } else {
      const shown = root.hasChildNodes() ? " This is the last that was heard." : "";
      showLink("Disconnected", "bad", `${capitalised(trouble.message)}.${shown} Trying again…`);
    }
    await new Promise((resolve) => setTimeout(resolve, trouble && trouble.status !== 404 ? RETRY_MS : REFRESH_MS));
  }
}

setUpTheme(element("theme"));
addEventListener("hashchange", () => {
  if (!takeNewPath()) return;
  element("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  void visit();
});
takeNewPath();
void visit();
