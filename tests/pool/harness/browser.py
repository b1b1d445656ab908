"""A page in headless Chromium, driven through playwright-core."""

import json
import subprocess
from pathlib import Path
from typing import Any

from harness.processes import PATIENCE, wait_until

MARKUP = "<img src=x onerror=alert(1)>"  # For names and logs, which must stay text.


class Browser:
    def __init__(self) -> None:
        command = ["node", str(Path(__file__).with_suffix(".js"))]
        self._driver = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def do(self, expression: str) -> Any:
        """Gives the value of some JavaScript about Playwright's `page`, or about what has been `seen` of it."""
        assert self._driver.stdin and self._driver.stdout
        print(json.dumps(expression), file=self._driver.stdin, flush=True)
        line = self._driver.stdout.readline()
        assert line, "the browser did not start; run scripts/setup --tests"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer.get("value")

    def open(self, url: str) -> None:
        self.do(f"page.goto({json.dumps(url)}).then(() => null)")

    def see(self, selector: str, text: str = "") -> None:
        self.do(f"{self._find(selector, text)}.waitFor()")

    def see_none(self, selector: str, text: str = "") -> None:
        self.do(f"{self._find(selector, text)}.waitFor({{state: 'hidden'}})")

    def see_all(self, selector: str, texts: list[str]) -> None:
        wait_until(lambda: self.texts(selector) == texts, f"{selector} has {texts}")

    def await_refresh(self) -> None:
        """Returns once the page has asked, and drawn the answer, after this call began."""
        for _ in range(2):
            self.do("page.waitForRequest(/v1\\/(agents$|tasks\\/\\w+($|\\/timeline))/).then(() => null)")

    def fill(self, selector: str, text: str) -> None:
        self.do(f"{self._find(selector, '')}.fill({json.dumps(text)})")

    def select(self, selector: str, label: str) -> None:
        self.do(f"{self._find(selector, '')}.selectOption({json.dumps({'label': label})})")

    def evaluate(self, selector: str, function: str) -> list[Any]:
        """What a JavaScript function gives for each such element."""
        return list(self.do(f"page.locator({json.dumps(selector)}).evaluateAll((all) => all.map({function}))"))

    def address(self) -> str:
        return str(self.do("page.evaluate(() => location.href)"))

    def click(self, selector: str, text: str = "") -> None:
        self.do(f"{self._find(selector, text)}.click()")

    def focus(self, selector: str, text: str = "") -> None:
        self.do(f"{self._find(selector, text)}.focus()")

    def press(self, *keys: str) -> None:
        for key in keys:
            self.do(f"page.keyboard.press({json.dumps(key)})")

    def texts(self, selector: str) -> list[str]:
        return list(self.do(f"page.locator({json.dumps(selector)}).allTextContents()"))

    def close(self) -> None:
        self._driver.communicate(timeout=PATIENCE)

    @staticmethod
    def _find(selector: str, text: str) -> str:
        return f"page.locator({json.dumps(selector)}, {json.dumps({'hasText': text})}).first()"
