import { get } from "./api.js";
import { communitiesCard } from "./communities.js";
import { h, onClick, show } from "./dom.js";
import { badge, card, empty, gauge, meter, remark, sum, table, taskLink, tile } from "./parts.js";
import { TaskList } from "./task-list.js";
import { isVolunteer, volunteerCards } from "./volunteers.js";
import { counted, duration, number, percent, size } from "./words.js";

/** @import { Account, Agent, Communities, ListedTask, User } from "./types.js" */
/** @import { Column } from "./parts.js" */

/** @param {Agent[]} agents @param {Communities["states"]} states */
function figures(agents, { running, waiting, done, failed, cancelled }) {
  const cores = sum(agents, (agent) => agent.cores);
  const held = cores - sum(agents, (agent) => agent.free_cores);
  const members = agents.filter((agent) => agent.tasks.length > 0).length;
  return h(
    "div",
    "tiles",
    tile("Agents", number(agents.length), remark(`${members} in a community, ${agents.length - members} free`)),
    tile("Cores in use", [number(held), h("small", {}, ` of ${number(cores)}`)], meter([held / cores, "busy"])),
    tile("Open tasks", number(running + waiting), remark(`${number(running)} running, ${number(waiting)} waiting`)),
    tile("Lately done", number(done), remark(`${number(failed)} failed, ${number(cancelled)} cancelled`)),
  );
}

/** Those who hold the most come first. @param {User[]} users @param {Agent[]} agents */
function usersCard(users, agents) {
  const cores = Math.max(
    sum(agents, (agent) => agent.cores),
    sum(users, (user) => user.cores),
    1,
  );
  /** @type {Column<User>[]} */
  const columns = [
    { title: "Name", cell: (user) => h("b", {}, user.name) },
    { title: "Share of the pool", cell: (user) => gauge(user.cores / cores, percent(user.cores / cores)) },
    { title: "Cores now", cell: (user) => number(user.cores), numeric: true },
    { title: "Recent use", cell: (user) => `${user.recent.toFixed(2)} cores`, numeric: true },
    { title: "Tasks running", cell: (user) => number(user.running), numeric: true },
    { title: "Tasks waiting", cell: (user) => number(user.waiting), numeric: true },
    { title: "Work in ended tasks", cell: (user) => duration(user.work), numeric: true },
  ];
  return (
    users.length > 0 &&
    card(
      "Users",
      table(
        columns,
        users.toSorted((a, b) => b.cores - a.cores),
        (user) => user.name,
      ),
    )
  );
}

/** A line for each open task that keeps work from it. @param {Agent} agent @param {ListedTask[]} tasks */
const shunnings = (agent, tasks) =>
  tasks.flatMap((task) => {
    const shunned = task.shunned?.find((one) => one.agent === agent.name);
    return shunned
      ? h("small", "note", badge("shunned"), " by ", taskLink(task.id, task.name), `: ${shunned.reason}`)
      : [];
  });

/** @param {Agent} agent */
function load(agent) {
  const levels = Object.entries(agent.load).map(([resource, level]) => `${resource} ${percent(level)}`);
  return h("div", { title: levels.join(", ") }, gauge(agent.load.cpu, percent(agent.load.cpu)));
}

/** @param {ListedTask[]} tasks @returns {Column<Agent>[]} */
function agentColumns(tasks) {
  const names = new Map(tasks.map((task) => [task.id, task.name]));
  const communities = (/** @type {Agent} */ agent) =>
    agent.tasks.map((id) => taskLink(id, names.get(id) ?? id.slice(0, 8)));
  return [
    {
      title: "Name",
      cell: (agent) => [
        h("b", {}, agent.name),
        h("small", {}, ` ${agent.roles.join(", ")}`),
        agent.why_no_cores ? h("small", "note", `offers no cores: ${agent.why_no_cores}`) : [],
        shunnings(agent, tasks),
      ],
    },
    { title: "Mode", cell: (agent) => badge(agent.mode) },
    { title: "Community", cell: (agent) => h("span", "chips", agent.tasks.length > 0 ? communities(agent) : "none") },
    { title: "Cores in use", cell: (agent) => `${agent.cores - agent.free_cores} of ${agent.cores}`, numeric: true },
    { title: "Speed", cell: (agent) => `${agent.speed.toFixed(2)}×`, numeric: true },
    { title: "CPU load", cell: load },
    { title: "Memory", cell: (agent) => size(agent.memory), numeric: true },
    {
      title: "GPUs and tags",
      cell: (agent) =>
        [
          agent.gpus > 0 && counted(agent.gpus, "GPU"),
          ...agent.tags,
          ...Object.entries(agent.resources).map(([name, count]) => `${name}=${count}`),
        ]
          .filter(Boolean)
          .join(", "),
    },
  ];
}

/** @type {Column<ListedTask>[]} */
const TASK_COLUMNS = [
  { title: "Name", cell: (task) => taskLink(task.id, task.name) },
  { title: "State", cell: (task) => badge(task.state) },
  { title: "Id", cell: (task) => h("code", {}, task.id.slice(0, 8)) },
  { title: "User", cell: (task) => task.user },
  {
    title: "Subtasks as posted",
    cell: (task) => (task.subtasks.total > 0 ? number(task.subtasks.total) : "–"),
    numeric: true,
  },
  { title: "Time", cell: (task) => duration(task.elapsed), numeric: true },
  { title: "Posted", cell: (task) => `${duration(task.age)} ago`, numeric: true },
];

/** @type {Column<Account>[]} */
const ACCOUNT_COLUMNS = [
  {
    title: "Name",
    cell: (account) => [h("b", {}, account.name), account.role !== "agent" && h("small", {}, ` ${account.role}`)],
  },
  { title: "Tasks", cell: (account) => number(account.tasks), numeric: true },
  { title: "Balance", cell: (account) => (account.earned - account.paid).toFixed(2), numeric: true },
];

/** @type {import("./types.js").Page} */
export default {
  name: "pool",
  title: "Pool",
  open(root, _, signal) {
    const none = () => empty("Nothing has been posted yet.", "artel submit task.yaml --pool user.pool");
    const list = new TaskList({ title: "Tasks", columns: TASK_COLUMNS, none }, signal);
    const [top, side] = [h("div", "stack"), h("div", "stack")];
    onClick(root, "list", () => list.element.scrollIntoView());
    return async () => {
      /** @type {[Agent[], Communities, User[], Account[], string[], void]} */
      const [nodes, communities, users, accounts, blacklist] = await Promise.all([
        get("agents"),
        get("communities"),
        get("users"),
        get("accounts"),
        get("blacklist"),
        list.refresh(),
      ]);
      const agents = nodes.filter((node) => !isVolunteer(node));
      list.offer(users);
      show(
        top,
        h("div", "heading", h("h1", {}, "Pool")),
        figures(agents, communities.states),
        communitiesCard(communities, agents),
        usersCard(users, agents),
        card(
          "Agents",
          agents.length > 0
            ? table(agentColumns(communities.tasks), agents, (agent) => agent.name)
            : empty("No agent is present. Start one on each machine:", "artel agent --dir agent --pool agent.pool"),
        ),
        volunteerCards(nodes.filter(isVolunteer), blacklist),
      );
      show(
        side,
        card(
          "Accounts",
          accounts.length > 0
            ? table(ACCOUNT_COLUMNS, accounts)
            : empty("Agents earn from a task that has a reward:", "reward: 100"),
        ),
      );
      if (!top.isConnected) root.replaceChildren(top, h("div", "columns", list.element, side));
    };
  },
};
