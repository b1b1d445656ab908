// The shapes in docs/operating/api.md, and what a page of the dashboard must be.

export interface Page {
  /** The first word of its address, as in `#/pool`. */
  name: string;
  /** What the top bar calls it. */
  title: string;
  /** Takes over an empty element. What it returns is called twice a second, until the signal says that it is left. */
  open(root: HTMLElement, rest: string, signal: AbortSignal): () => Promise<void>;
}

export interface Agent {
  name: string;
  mode: string;
  cores: number;
  free_cores: number;
  why_no_cores: string | null;
  memory: number;
  gpus: number;
  resources: Record<string, number>;
  tags: string[];
  speed: number;
  load: Record<string, number>;
  tasks: string[];
  roles: string[];
  market: {
    cluster: string | null;
    price: number | null;
    pricing: string | null;
    serves: string[];
    policy: string | null;
  } | null;
}

export interface Volunteer extends Agent {
  credential: string;
  credibility: number;
  checks_passed: number;
  blacklisted: boolean;
}

export interface Account {
  name: string;
  tasks: number;
  work: number;
  earned: number;
  paid: number;
  role: string;
}

export interface Counts {
  total: number;
  done: number;
  running: number;
  failed: number;
  skipped: number;
  reused: number;
}

export interface Loop {
  variable: string;
  round: number | null;
  cap: number;
  ended: boolean;
}

export interface Status {
  id: string;
  name: string;
  state: string;
  reason: string | null;
  subtasks: Counts;
  loops?: Loop[];
  members: string[];
  reshuffles: number;
  elapsed: number;
  forecast: number | null;
  deadline: number | null;
  outlook: string | null;
  useful_load: number | null;
}

/** An open task comes with its status, unless there are many. */
export interface ListedTask extends Partial<Omit<Status, "subtasks">> {
  id: string;
  name: string;
  state: string;
  user: string;
  age: number;
  elapsed: number;
  subtasks: Partial<Counts> & { total: number };
  cores: number;
  waiting?: string | null;
  shunned?: Shunned[];
  budget?: number;
  charge?: { paid: number; price: number };
  award?: { provider: string; cluster: string; price: number };
}

export interface Communities {
  states: Record<string, number>;
  tasks: ListedTask[];
}

export interface Found {
  total: number;
  before: number;
  newer: string | null;
  older: string | null;
  tasks: ListedTask[];
}

export interface User {
  name: string;
  cores: number;
  recent: number;
  running: number;
  waiting: number;
  work: number;
}

export interface Shunned {
  agent: string;
  rule: string;
  reason: string;
  stderr: string;
}

export interface RuleStats {
  rule: string;
  runs: number;
  wall: number;
  longest: number;
  cpu: number;
  peak_memory: number;
  read_bytes: number;
  written_bytes: number;
}

export interface Finding {
  subtask: string;
  question: string;
  answer: string;
}

export interface JudgedRound {
  round: number;
  subtask: string;
  time: number | null;
  text: string;
}

export interface Rounds {
  more: boolean;
  loops: { variable: string; rounds: JudgedRound[] }[];
}

export interface Graph {
  edition: number;
  rules: { name: string; run: string; cores: number; memory: number }[];
  subtasks: { name: string | null; kind: "command" | "junction" | "placeholder"; rule: number; parents: number[] }[];
}

export interface Step {
  lane: number;
  time: number;
  state: "member" | "lost" | "left";
  cores: number;
}

export interface Run {
  id: number;
  subtask: number;
  lane: number;
  row: number;
  start: number;
  end: number | null;
  command_time: number | null;
  outcome: "running" | "done" | "failed" | "retried" | "stopped" | "lost" | "superseded";
  superseded_at: number | null;
  reason: string | null;
  cores: number;
  checkpoints?: { time: number; saved: number }[];
  resumed?: number;
  kept_until?: number;
}

export interface Transfer {
  lane: number;
  from: string;
  start: number;
  end: number;
  file: string | null;
  bytes: number | null;
}

export interface Mark {
  time: number;
  event: string;
  agent: string | null;
  subtask: string | null;
  reason: string | null;
  moved: { from: string | null; to: string; subtasks: number }[] | null;
}

export interface TimelinePage {
  edition: number;
  cursor: string;
  more: boolean;
  status: Status;
  user: string;
  waiting: string | null;
  shunned: Shunned[];
  stats: RuleStats[];
  lanes: { agent: string; rows: number }[];
  steps: Step[];
  runs: Run[];
  transfers: Transfer[];
  marks: Mark[];
  reused: [number, number][];
  skipped: [number, number][];
}

/** What `artel report` puts in its file. */
export interface Report {
  graph: Graph;
  timeline: TimelinePage[];
  rounds: Rounds;
  explain: Record<string, Finding[]>;
  logs: Record<string, Log[]>;
  has_all_logs: boolean;
}

export interface Log {
  agent: string;
  attempt: number;
  stream: string;
  text: string;
  cut: number;
}
