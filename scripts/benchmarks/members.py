"""What a subtask costs the pool as its community grows."""

from dataclasses import dataclass

from . import workloads
from .contenders import task_of
from .figures import Figure, Sample
from .pool import new_pool
from .processes import cpu_seconds

FEW = 8
MANY = 128
LENGTH = 20
STEP_SECONDS = 0.5


@dataclass
class Cost:
    members: int
    efficiency: float
    pool_milliseconds: float  # Of CPU time, for each subtask.
    board_milliseconds: float
    board_percent: float  # Of a core.


def cost_with(agents: int) -> Cost:
    steps = workloads.ring(agents, LENGTH, lambda name, _: f"sleep {STEP_SECONDS}; echo {name} > {name}")
    task = task_of(steps)
    for subtask in task["subtasks"].values():
        subtask["estimate"] = f"{STEP_SECONDS}s"
    with new_pool(agents) as pool:

        def spent() -> tuple[float, float]:
            return cpu_seconds(pool.processes()), cpu_seconds([pool.daemons["board"].pid])

        pool.warm_up()
        pool.wait_until_idle()
        before = spent()
        seconds = pool.run(task)
        pool.wait_until_idle()
        whole, board = (now - then for now, then in zip(spent(), before, strict=True))
        workloads.check_results(steps, pool.folder / "results")
        members = {event["agent"] for event in pool.events() if event["event"] == "finished"}
    each = 1000 / len(steps)
    return Cost(len(members), LENGTH * STEP_SECONDS / seconds, whole * each, board * each, 100 * board / seconds)


def members(many: int = MANY) -> Sample:
    costs = {agents: cost_with(agents) for agents in (FEW, many)}
    sample: Sample = {}
    for agents, cost in costs.items():
        sample |= {
            Figure(f"members: of {agents}, took part", at_least=agents): cost.members,
            Figure(f"members: of {agents}, the ring", "efficiency"): cost.efficiency,
            Figure(f"members: of {agents}, the pool's CPU time", "ms/subtask"): cost.pool_milliseconds,
            Figure(f"members: of {agents}, the board's part", "ms/subtask"): cost.board_milliseconds,
            Figure(f"members: of {agents}, the board's load", "% of a core", at_most=50): cost.board_percent,
        }
    growth = costs[many].pool_milliseconds / costs[FEW].pool_milliseconds
    return sample | {Figure(f"members: CPU time per subtask, of {many} / of {FEW}", at_most=2): growth}
