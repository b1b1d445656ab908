"""Reads `artel events --json`, and says who ran how many subtasks and how many ran more than once."""

import json
import sys
from collections import Counter


def main() -> None:
    events = [json.loads(line) for line in sys.stdin]
    finished = Counter(event["agent"] for event in events if event["event"] == "finished")
    starts = Counter(event["subtask"] for event in events if event["event"] == "started")
    lost = {event["agent"] for event in events if event["event"] == "lost"}
    members = dict.fromkeys(event["agent"] for event in events if event["event"] == "joined")
    for agent in members:
        print(f"  {agent:<10} finished {finished[agent]:>4}{', then was lost' if agent in lost else ''}")
    print(f"Of {len(starts)} subtasks, {sum(count > 1 for count in starts.values())} ran more than once.")


if __name__ == "__main__":
    main()
