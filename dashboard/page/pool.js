import { get } from "./api.js";
import { h, show } from "./dom.js";
import { badge, card, empty, meter, progress, prose, remark, sum, table, taskLink, tile } from "./parts.js";
import { isVolunteer, volunteerCards } from "./volunteers.js";
import { counted, duration, isOpen, number, percent, roundOf, sentence, size } from "./words.js";

/** @import { Account, Agent, ListedTask } from "./types.js" */
/** @import { Column } from "./parts.js" */

const COMMUNITIES_MAX = 8;
const MEMBERS_NAMED_MAX = 12;

/** @param {Agent[]} agents @param {ListedTask[]} tasks */
function figures(agents, tasks) {
  const cores = sum(agents, (agent) => agent.cores);
  const held = cores - sum(agents, (agent) => agent.free_cores);
  const members = agents.filter((agent) => agent.tasks.length > 0).length;
  const count = (/** @type {string} */ state) => tasks.filter((task) => task.state === state).length;
  return h(
    "div",
    "tiles",
    tile("Agents", number(agents.length), remark(`${members} in a community, ${agents.length - members} free`)),
    tile("Cores in use", [number(held), h("small", {}, ` of ${number(cores)}`)], meter([held / cores, "busy"])),
    tile(
      "Open tasks",
      number(count("running") + count("waiting")),
      remark(`${count("running")} running, ${count("waiting")} waiting`),
    ),
    tile("Lately done", number(count("done")), remark(`${count("failed")} failed, ${count("cancelled")} cancelled`)),
  );
}

/** @param {ListedTask} task @param {Agent[]} agents */
function community(task, agents) {
  const members = task.members ?? agents.filter((agent) => agent.tasks.includes(task.id)).map((agent) => agent.name);
  const { done, total } = task.subtasks;
  const facts = [
    done === undefined ? counted(total, "subtask") : `${number(done)} of ${number(total)} done`,
    roundOf(task.loops),
    task.reshuffles && counted(task.reshuffles, "reshuffle"),
    task.forecast && `about ${duration(Math.max(task.forecast - task.elapsed, 0))} left`,
  ];
  return h(
    "article",
    "community",
    h(
      "header",
      {},
      h("h3", {}, taskLink(task.id, task.name)),
      badge(task.outlook && task.outlook !== "unknown" ? task.outlook : task.state),
    ),
    progress(task.subtasks),
    remark(facts.filter(Boolean).join(" · ")),
    h(
      "p",
      "chips",
      members.slice(0, MEMBERS_NAMED_MAX).map((name) => h("span", "chip", name)),
      members.length > MEMBERS_NAMED_MAX && `and ${members.length - MEMBERS_NAMED_MAX} more`,
      members.length === 0 && h("span", {}, prose(sentence(task.reason ?? "no agent has joined yet"))),
    ),
  );
}

/** @param {Agent} agent */
function load(agent) {
  const levels = Object.entries(agent.load).map(([resource, level]) => `${resource} ${percent(level)}`);
  return h(
    "div",
    { class: "gauge", title: levels.join(", ") },
    meter([agent.load.cpu, "busy"]),
    percent(agent.load.cpu),
  );
}

/** @param {ListedTask[]} tasks @returns {Column<Agent>[]} */
function agentColumns(tasks) {
  const names = new Map(tasks.map((task) => [task.id, task.name]));
  const communities = (/** @type {Agent} */ agent) => agent.tasks.map((id) => taskLink(id, names.get(id) ?? id));
  return [
    { title: "Name", cell: (agent) => [h("b", {}, agent.name), h("small", {}, ` ${agent.roles.join(", ")}`)] },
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
  { title: "Subtasks", cell: (task) => number(task.subtasks.total), numeric: true },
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
  open: (root) => async () => {
    /** @type {[Agent[], ListedTask[], Account[], string[]]} */
    const [nodes, tasks, accounts, blacklist] = await Promise.all([
      get("agents"),
      get("tasks"),
      get("accounts"),
      get("blacklist"),
    ]);
    const agents = nodes.filter((node) => !isVolunteer(node));
    const open = tasks.filter((task) => isOpen(task.state));
    const communities = open.slice(0, COMMUNITIES_MAX).map((task) => community(task, agents));
    show(
      root,
      h("div", "heading", h("h1", {}, "Pool")),
      figures(agents, tasks),
      card(
        "Communities",
        open.length > 0
          ? h("div", "communities", communities)
          : empty("No task is open. Agents form a community when one is posted."),
      ),
      card(
        "Agents",
        agents.length > 0
          ? table(agentColumns(tasks), agents)
          : empty("No agent is present. Start one on each machine:", "artel agent --dir agent --pool agent.pool"),
      ),
      volunteerCards(nodes.filter(isVolunteer), blacklist),
      h(
        "div",
        "columns",
        card(
          "Tasks",
          tasks.length > 0
            ? table(TASK_COLUMNS, tasks)
            : empty("Nothing has been posted yet.", "artel submit task.yaml --pool user.pool"),
        ),
        card(
          "Accounts",
          accounts.length > 0
            ? table(ACCOUNT_COLUMNS, accounts)
            : empty("Agents earn from a task that has a reward:", "reward: 100"),
        ),
      ),
    );
  },
};
