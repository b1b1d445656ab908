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

  startAgent(name, cores) {
    this.start("agent", name, "--name", name, "--cores", cores, "--speed", "1", "--memory", "8G");
  }

  kill(name) {
    this.daemons.get(name).kill("SIGKILL");
  }

  submit(task) {
    writeFileSync(join(this.folder, "task.json"), JSON.stringify(task));
    return this.artel("submit", "task.json", "--force", "--pool", "user.pool");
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
  await page.screenshot({ path: resolve("docs/reshuffle.png"), fullPage: true });
}

async function takeEveryView(pool, page, folder) {
  mkdirSync(folder, { recursive: true });
  const take = async (name) => {
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.evaluate(() => new Promise(requestAnimationFrame));
      await page.screenshot({ path: join(folder, `${name}-${colorScheme}.png`), fullPage: true });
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

  pool.startAgent("willow", "2");
  const large = pool.submit(SWEEP);
  await open(`task/${large}`, "simulate");
  await pool.until(`tasks/${large}`, (status) => status.subtasks.done > 2500);
  pool.kill(AGENTS.find((name) => name !== victim));
  await page.locator(".callout", { hasText: "was lost" }).waitFor();
  await take("large-running");
  await open("pool", "willow");
  await take("pool");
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
  await page.setViewportSize({ width: 420, height: 860 });
  await take("large-narrow");
  await page.setViewportSize(VIEWPORT);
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
