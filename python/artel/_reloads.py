"""Counts the modules that have been reloaded, as by `importlib.reload` or a notebook's autoreload."""

import sys
from collections.abc import Sequence
from types import ModuleType


class ReloadCounter:
    """A finder that finds nothing. Python passes finders a `target` only when it reloads one."""

    count = 0

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None, /) -> None:
        self.count += target is not None


reloads = ReloadCounter()
sys.meta_path.insert(0, reloads)
