"""Warns of task switches that the profiler cannot have seen."""

from daprof.profile import Profile
from daprof.program.flow import Flow


def unseen_switch_notes(flow: Flow, traced: Profile | None) -> list[str]:
    """For a run whose tasks were known by their stacks. A whole trace tells what really ran."""
    names = [flow.symbols.functions[index].name for index in flow.stack_switchers]
    if traced and names:
        tasks = {row.name for row in traced.contexts or [] if row.kind == "task"}
        in_tasks = {path.stack[-1] for path in traced.paths or [] if path.context in tasks}
        # A single call only starts the first task.
        repeated = {row.name for row in traced.functions or [] if (row.calls or 0) > 1}
        names = [name for name in names if name in in_tasks and name in repeated]
    return [
        f"{name} switches stacks. Where a task calls it, the profiler mixes up the tasks, so "
        "executions, inclusive cycles and paths may be wrong. Give --task-symbol."
        for name in names[:1]
    ]
