// The other half of browser.py. Each line on stdin is an expression about `page`, as JSON; its value goes to stdout.
import { createInterface } from "node:readline";
import { launchChromium } from "../../../scripts/lib/chromium.js";

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
page.setDefaultTimeout(60_000);

const seen = { errors: [], requests: [], loads: 0 };
page.on("pageerror", (error) => seen.errors.push(error.stack));
page.on("dialog", (dialog) => seen.errors.push(`a dialog: ${dialog.message()}`));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && seen.errors.push(message.text()));
page.on("request", (request) => seen.requests.push(request.url()));
page.on("load", () => (seen.loads += 1));

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const value = await new Function("page", "seen", `return ${JSON.parse(line)}`)(page, seen);
    console.log(JSON.stringify({ value }));
  } catch (error) {
    console.log(JSON.stringify({ error: `${error}\n${seen.errors.join("\n")}\n${await page.innerText("body")}` }));
  }
}
await page.unrouteAll({ behavior: "ignoreErrors" });
await browser.close();
