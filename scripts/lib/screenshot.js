// See scripts/screenshot.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { launchChromium } from "./chromium.js";

const AGENTS = ["birch", "cedar", "larch", "rowan"];
const VIEWPORT = { width: 1360, height: 860 };
const PHONE = { width: 390, height: 800 };

/** A pipeline over four samples. Its commands sleep, and write files that are large enough to take a while to copy. */
function pipeline(stages) {
  const work = (seconds, file) =>
    `echo "$ARTEL_SUBTASK on $ARTEL_AGENT"; sleep ${seconds}; head -c 6M /dev/urandom > ${file}`;
  const subtasks = { index: { outputs: ["index"], estimate: "1s", run: work(0.8, "index") } };
  stages.forEach((stage, place) => {
    const [inputs, output] = [[place === 0 ? "index" : `${stages[place - 1]}/$s`], `${stage}/$s`];
    subtasks[stage] = {
      foreach: { s: "1..4" },
      inputs,
      outputs: [output],
      estimate: "2s",
      run: work(`1.$(((s * 3 + ${place} * 2) % 5 + 5))`, output),
    };
  });
  subtasks.merge = {
    inputs: [`${stages.at(-1)}/*`],
    outputs: ["variants"],
    estimate: "1s",
    run: "sleep 1; cksum */* | tee variants",
  };
  return { name: "variant-calling", reward: 100, deadline: `${3 * stages.length + 6}s`, subtasks };
}

const SWEEP = {
  name: "sweep",
  reward: 250,
  subtasks: {
    prepare: { outputs: ["model"], run: "touch model" },
    simulate: {
      foreach: { g: "1..18", i: "1..554" },
      after: ["prepare"],
      outputs: ["runs/$g/$i"],
      run: "echo $i > runs/$g/$i",
    },
    gather: {
      foreach: { g: "1..18" },
      inputs: ["runs/$g/*"],
      outputs: ["sums/$g"],
      run: "cat runs/$g/* | wc -l > sums/$g",
    },
    plot: { foreach: { p: "1..9" }, inputs: ["sums/*"], outputs: ["plots/$p"], run: "cat sums/* > plots/$p" },
  },
};

const SOLVER = {
  name: "poisson",
  until: { t: "converged/$t" },
  subtasks: {
    relax: {
      foreach: { t: "1..500", p: "1..3" },
      outputs: ["u/$t/$p"],
      memory: "256M",
      run: "seq 200000 | cksum > u/$t/$p",
    },
    judge: {
      foreach: { t: "1..500" },
      inputs: ["u/$t/*"],
      optional_outputs: ["converged/$t"],
      run: `awk -v t=$t 'BEGIN { print "round " t ": the residual is " exp(-t / 3) * (2 + sin(t)) ", energy " 40 + 9 / t }'
        if ((t == 30)); then touch converged/$t; fi`,
    },
  },
};

/** It has a broken agent, a checkpoint, a failure with a coloured log, and much that is skipped. */
const TROUBLED = {
  name: "assembly",
  subtasks: {
    trim: {
      foreach: { s: "1..12" },
      run: 'if [ $ARTEL_AGENT = rowan ]; then echo "libz.so.1: bad ELF header" >&2; exit 1; fi; sleep 0.2',
    },
    train: {
      checkpoint: "state",
      timeout: "1.5s",
      retries: 1,
      run: "[ ! -e state ] || { sleep 1; exit; }; for n in 1 2; do sleep 0.5; echo $n > new; mv new state; done; sleep 9",
    },
    check: {
      after: ["trim"],
      run: String.raw`printf '10%%\r100%% read\n\e[32mPASS\e[0m adapters\n\e[1;31mFAIL\e[0m coverage is \e[33m3x\e[0m\n' >&2; exit 3`,
    },
    polish: { foreach: { s: "1..14" }, after: ["check"], run: "true" },
  },
};

class Pool {
  folder = mkdtempSync(join(tmpdir(), "artel-"));
  daemons = new Map();

  artel(...words) {
    return execFileSync(process.env.ARTEL, words, { cwd: this.folder, encoding: "utf8", stdio: "pipe" }).trim();
  }

  start(role, name, ...options) {
    const words = [role, "--dir", name, "--pool", `${role}.pool`, ...options];
    this.daemons.set(
      name,
      spawn(process.env.ARTEL, words, {
        cwd: this.folder,
        stdio: ["ignore", "ignore", role === "board" ? "pipe" : "ignore"],
      }),
    );
  }

  async startBoard() {
    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    this.artel("init", ".", "--board", `127.0.0.1:${probe.address().port}`);
    await once(probe.close(), "close");
    this.start("board", "board", "--web", "0");
    for await (const text of this.daemons.get("board").stderr.iterator({ destroyOnReturn: false })) {
      if ((this.url = /http:\S+/.exec(text)?.[0])) return;
    }
    throw new Error("the board did not start");
  }

  startAgent(name, cores, ...options) {
    this.start("agent", name, "--name", name, "--cores", cores, "--speed", "1", "--memory", "8G", ...options);
  }

  kill(name) {
    this.daemons.get(name).kill("SIGKILL");
  }

  submit(task, user = "user") {
    writeFileSync(join(this.folder, "task.json"), JSON.stringify(task));
    return this.artel("submit", "task.json", "--force", "--pool", `${user}.pool`);
  }

  /** Gives what the test gives, once that is anything. */
  async until(path, test) {
    for (const deadline = Date.now() + 300_000; Date.now() < deadline;) {
      const found = test(await (await fetch(`${this.url}api/v1/${path}`)).json());
      if (found) return found;
      await new Promise((wake) => setTimeout(wake, 100));
    }
    throw new Error(`gave up waiting for ${test}`);
  }

  close() {
    for (const name of this.daemons.keys()) this.kill(name);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Kills an agent well into a run, once so many subtasks are done, and waits for the reshuffle. */
async function loseAnAgent(pool, page, id, done) {
  const victim = await pool.until(`tasks/${id}/timeline`, ({ status, runs, lanes }) => {
    const isRipe = (run) => run.end === null && status.elapsed - run.start > 0.8 && status.elapsed - run.start < 1.3;
    return status.subtasks.done >= done && lanes[runs.find(isRipe)?.lane]?.agent;
  });
  pool.kill(victim);
  await page.locator(".callout", { hasText: `${victim} was lost` }).waitFor();
  return victim;
}

async function takeTheReadmesPicture(pool, page) {
  for (const name of AGENTS) pool.startAgent(name, "1");
  await pool.until("agents", (agents) => agents.length === AGENTS.length);
  const id = pool.submit(pipeline(["align", "sort", "call"]));
  await page.goto(`${pool.url}#/task/${id}`);
  await loseAnAgent(pool, page, id, 5);
  await page.locator(".single.running", { hasText: "call" }).nth(1).waitFor();
  await page.waitForTimeout(1000);
  const graph = await page.locator(".graph").boundingBox();
  const clip = { x: 0, y: 0, width: VIEWPORT.width, height: graph.y + graph.height + 13 };
  await page.screenshot({ path: resolve("docs/reshuffle.png"), fullPage: true, clip });
}

async function takeEveryView(pool, page, folder) {
  mkdirSync(folder, { recursive: true });
  const take = async (name) => {
    for (const [width, viewport] of Object.entries({ narrow: PHONE, wide: VIEWPORT })) {
      await page.setViewportSize(viewport);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        await page.waitForTimeout(100);
        const fullPage = !(await page.locator(".drawer").isVisible());
        await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`), fullPage });
      }
    }
  };
  const open = async (place, text) => {
    await page.goto(`${pool.url}#/${place}`);
    await page.getByText(text).first().waitFor();
  };

  await open("pool", "No agent is present");
  await take("pool-empty");
  const small = pool.submit(pipeline(["align", "call"]));
  await open(`task/${small}`, "No agent is in the pool");
  await take("small-waiting");
  for (const name of AGENTS) pool.startAgent(name, "1");
  const victim = await loseAnAgent(pool, page, small, 1);
  await take("small-running");
  await page.getByText("is done").waitFor();
  await take("small-done");
  await page.getByRole("slider").fill("300");
  await take("small-replay");
  await page.locator(".single", { hasText: "align[2]" }).click();
  await page.locator(".drawer figure").first().waitFor();
  await take("small-logs");

  pool.startAgent(victim, "1");
  await pool.until("agents", (agents) => agents.length === AGENTS.length);
  const troubled = pool.submit(TROUBLED);
  await open(`task/${troubled}`, "The task failed");
  await take("troubled");
  for (const subtask of ["check", "train", "polish[3]"]) {
    await open(`task/${troubled}?subtask=${subtask}`, "Command");
    await page.locator(".findings").waitFor();
    await take(`troubled-${subtask.replace(/\W.*/, "")}`);
  }
  const solver = pool.submit(SOLVER);
  await open(`task/${solver}`, "ended with round");
  pool.artel("report", solver, "-o", "report.html", "--pool", "user.pool");
  await page.goto(`file://${join(pool.folder, "report.html")}`);
  await page.locator(".series").waitFor();
  await take("report-of-a-loop");

  pool.startAgent("willow", "2", "--cluster", "east", "--price", "0.25", "--role", "provider", "--serves", "east");
  pool.startAgent("broker", "0", "--role", "broker");
  await pool.until("agents", (agents) => agents.length === AGENTS.length + 2);
  for (const run of ["true", "false"]) {
    const sold = pool.submit({ name: "render", budget: 400, subtasks: { frame: { run, estimate: 1000 } } });
    await pool.until(`search?text=${sold}`, ({ tasks }) => /done|failed/.test(tasks[0]?.state));
  }
  await open("market", "not charged");
  await take("market");

  pool.artel("invite", ".", "--role", "user", "--name", "ada", "-o", "ada.pool");
  const long = { foreach: { i: "1..40" }, estimate: "2m", run: "sleep 120" };
  const crowd = [pool.submit({ name: "screening", subtasks: { dock: long } })];
  await pool.until("communities", ({ tasks }) => tasks[0]?.cores >= AGENTS.length);
  for (let number = 1; number <= 7; ++number)
    crowd.push(pool.submit({ name: `fold-${number}`, subtasks: { long } }, "ada"));
  await open("pool", "not shown");
  await take("pool-shared");
  crowd.forEach((id, place) => pool.artel("cancel", id, "--pool", place === 0 ? "user.pool" : "ada.pool"));
  await open(`task/${crowd[0]}`, "The task was cancelled");
  await take("cancelled");

  const large = pool.submit(SWEEP);
  await open(`task/${large}`, "simulate");
  await pool.until(`tasks/${large}`, (status) => status.subtasks.done > 2500);
  pool.kill(AGENTS.find((name) => name !== victim));
  await page.locator(".callout", { hasText: "was lost" }).waitFor();
  await take("large-running");
  await pool.until(`tasks/${large}`, (status) => status.state === "done");

  await page.goto("about:blank");
  await page.goto(`${pool.url}#/task/${large}`, { waitUntil: "commit" });
  const drawn = await page.waitForFunction(
    () =>
      document.querySelector(".fold canvas")?.width &&
      new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );
  console.log(`10,000 subtasks were drawn ${Math.round(await drawn.jsonValue())} ms after the page was asked for`);
  await take("large-done");
  pool.kill("board");
  await page.getByText("Disconnected").waitFor();
  await take("disconnected");
}

const [folder] = process.argv.slice(2);
const browser = await launchChromium();
const pool = new Pool();
try {
  const page = await browser.newPage({ viewport: VIEWPORT, deviceScaleFactor: folder ? 1 : 1.5 });
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => console.error(error));
  await pool.startBoard();
  await (folder ? takeEveryView(pool, page, folder) : takeTheReadmesPicture(pool, page));
} finally {
  pool.close();
  await browser.close();
}
