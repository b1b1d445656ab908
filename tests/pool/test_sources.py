"""What the compiler cannot see, since it takes one layer at a time."""

import re
from collections import defaultdict

from harness.processes import ROOT

FOLDERS = ("agent", "board", "cli", "dashboard", "lib", "sim")


def types_in(text):
    """With their namespaces, but for those in an unnamed one. Only a type that is nested in another is indented."""
    namespaces = []
    for line in text.splitlines():
        if opened := re.fullmatch(r"namespace ([\w:]*) ?\{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (defined := re.match(r"(?:struct|class|enum class) (\w+)(?: final)?(?: : .*)? \{", line)) and all(
            namespaces
        ):
            yield "::".join([*namespaces, defined[1]])


def test_no_two_types_have_one_name():
    """The linker would give both the same destructor."""
    places = defaultdict(list)
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]pp")):
        for name in types_in(path.read_text()):
            places[name].append(str(path.relative_to(ROOT)))
    assert places["artel::Task"] == ["lib/task/task.hpp"]
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
