"""A page in headless Chromium, driven through playwright-core."""

import json
import subprocess
from pathlib import Path
from typing import Any

from harness.processes import PATIENCE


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
