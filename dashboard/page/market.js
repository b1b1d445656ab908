import { get } from "./api.js";
import { h, show } from "./dom.js";
import { badge, card, empty, gauge, remark, sum, table, taskLink, tile } from "./parts.js";
import { TaskList } from "./task-list.js";
import { counted, duration, isOpen, number } from "./words.js";

/** @import { Account, Agent, ListedTask, User } from "./types.js" */
/** @import { Column } from "./parts.js" */

/** @param {Agent[]} agents @param {ListedTask[]} tasks @param {Account[]} accounts */
function figures(agents, tasks, accounts) {
  const of = (/** @type {string} */ role) => accounts.filter((account) => account.role === role);
  const earned = (/** @type {string} */ role) => number(sum(of(role), (account) => account.earned));
  const present = (/** @type {string} */ role) =>
    counted(agents.filter((agent) => agent.roles.includes(role)).length, role);
  const open = tasks.filter((task) => isOpen(task.state));
  const unsold = open.filter((task) => !task.award).length;
  const done = sum(of("provider"), (account) => account.tasks);
  return h(
    "div",
    "tiles",
    tile("Open tasks", number(open.length), remark(`${open.length - unsold} sold, ${unsold} for sale`)),
    tile(
      "Users paid",
      number(sum(of("user"), (account) => account.paid)),
      remark(`credits, for ${counted(done, "task")} done`),
    ),
    tile("Providers earned", earned("provider"), remark(`${present("provider")} present`)),
    tile("Brokers kept", earned("broker"), remark(`${present("broker")} present`)),
  );
}

/** @param {Agent[]} agents @param {ListedTask[]} tasks */
function clusters(agents, tasks) {
  const names = new Set(agents.flatMap(({ market }) => [market?.cluster ?? [], market?.serves ?? []].flat()));
  if (names.size === 0) {
    return empty("No agent offers its cores at a price.", "artel agent --dir agent --cluster east --price 0.5");
  }
  const members = (/** @type {string} */ name) => agents.filter((agent) => agent.market?.cluster === name);
  const providers = (/** @type {string} */ name) => agents.filter((agent) => agent.market?.serves.includes(name));
  const queue = (/** @type {string} */ name) =>
    tasks.filter((task) => isOpen(task.state) && task.award?.cluster === name);
  const use = (/** @type {string} */ name) => {
    const cores = sum(members(name), (agent) => agent.cores);
    const held = cores - sum(members(name), (agent) => agent.free_cores);
    return gauge(held / Math.max(cores, 1), `${held} of ${cores}`);
  };
  const prices = (/** @type {string} */ name) => {
    const all = members(name).map((agent) => agent.market?.price ?? 0);
    return all.length > 0 && [...new Set([Math.min(...all), Math.max(...all)])].map(number).join(" to ");
  };
  /** @type {Column<string>[]} */
  const columns = [
    { title: "Name", cell: (name) => h("b", {}, name) },
    {
      title: "Provider",
      cell: (name) =>
        providers(name)
          .map((agent) => `${agent.name} (${agent.market?.pricing})`)
          .join(", ") || "none",
    },
    { title: "Agents", cell: (name) => number(members(name).length), numeric: true },
    { title: "Price of a core-second", cell: prices, numeric: true },
    { title: "Cores in use", cell: use },
    { title: "Tasks in its queue", cell: (name) => number(queue(name).length), numeric: true },
  ];
  return table(columns, [...names].sort());
}

/** What was paid, or is to be once the task is done. @param {ListedTask} task */
function termsOf({ state, charge, award, budget = 0 }) {
  if (isOpen(state)) return award && { paid: budget, price: award.price };
  return charge && charge.paid > 0 ? charge : undefined;
}

/** @param {ListedTask} task */
function priceOf(task) {
  const terms = termsOf(task);
  return terms ? number(terms.price) : !isOpen(task.state) && h("small", {}, "not charged");
}

/** @param {ListedTask} task */
function marginOf(task) {
  const terms = termsOf(task);
  return terms && number(terms.paid - terms.price);
}

/** @type {Column<ListedTask>[]} */
const SALE_COLUMNS = [
  { title: "Name", cell: (task) => taskLink(task.id, task.name) },
  {
    title: "State",
    cell: (task) => badge(task.state === "waiting" ? (task.award ? "queued" : "for sale") : task.state),
  },
  { title: "User", cell: (task) => task.user },
  { title: "Sold to", cell: ({ award }) => award && [h("b", {}, award.cluster), ` of ${award.provider}`] },
  { title: "Budget", cell: (task) => number(task.budget ?? 0), numeric: true },
  { title: "Price", cell: priceOf, numeric: true },
  { title: "Margin", cell: marginOf, numeric: true },
  { title: "Posted", cell: (task) => `${duration(task.age)} ago`, numeric: true },
];

/** @type {Column<Account>[]} */
const ACCOUNT_COLUMNS = [
  { title: "Name", cell: (account) => h("b", {}, account.name) },
  { title: "Role", cell: (account) => account.role },
  { title: "Tasks", cell: (account) => number(account.tasks), numeric: true },
  { title: "Paid", cell: (account) => number(account.paid), numeric: true },
  { title: "Earned", cell: (account) => number(account.earned), numeric: true },
];

/** @type {import("./types.js").Page} */
export default {
  name: "market",
  title: "Market",
  open(root, _, signal) {
    const none = () => empty("A task is sold here if it has a budget:", "budget: 100");
    const sales = new TaskList({ title: "Sales", columns: SALE_COLUMNS, none, needsBudget: true }, signal);
    const [top, bottom] = [h("div", "stack"), h("div", "stack")];
    return async () => {
      /** @type {[Agent[], ListedTask[], Account[], User[], void]} */
      const [agents, listed, all, users] = await Promise.all([
        get("agents"),
        get("tasks"),
        get("accounts"),
        get("users"),
        sales.refresh(),
      ]);
      const tasks = listed.filter((task) => task.budget !== undefined);
      const accounts = all.filter((account) => account.role !== "agent");
      sales.offer(users);
      show(
        top,
        h("div", "heading", h("h1", {}, "Market")),
        figures(agents, tasks, accounts),
        card("Clusters", clusters(agents, tasks)),
      );
      show(
        bottom,
        card(
          "Accounts",
          accounts.length > 0 ? table(ACCOUNT_COLUMNS, accounts) : empty("A task is charged once all of it is done."),
        ),
      );
      if (!top.isConnected) root.replaceChildren(top, sales.element, bottom);
    };
  },
};
