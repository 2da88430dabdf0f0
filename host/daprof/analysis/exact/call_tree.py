"""The rows for call paths, and for the tasks and handlers at their roots."""

from collections import Counter, defaultdict

from daprof.analysis.exact.state import (
    FIRST_HANDLER,
    FOLDED,
    MAX_OWNERS,
    MAX_PATH_DEPTH,
    MAX_PATHS,
    NODES,
    UNKNOWN_OWNER,
    UNPLACED,
    State,
)
from daprof.analysis.frames import FOLDED_NAME, UNKNOWN_NAME, function_names
from daprof.profile import CallPath, Context
from daprof.program.elf import Program

IDLE_NAME = "[idle]"


class CallTree:
    """Reads a finished state. A node comes after its parent, and the roots come first."""

    def __init__(self, program: Program, state: State, timing: bool) -> None:
        self._state, self._timing = state, timing
        self._function_names = function_names(program.flow)
        nodes = state.nodes[: state.tables["used"][NODES]]
        self._parents: list[int] = nodes["left"].tolist()
        self._calls: list[int] = nodes["count"].tolist()
        self._own: list[int] = nodes["cycles"].tolist()
        self.functions: list[int] = nodes["right"].tolist()
        self._names = [
            FOLDED_NAME if function == FOLDED else self._function_names[function]
            for function in self.functions
        ]
        self._nodes = range(UNKNOWN_OWNER, len(nodes))
        self._roots = list(range(UNKNOWN_OWNER))
        for node in self._nodes:
            self._roots.append(self._roots[self._parents[node]])
        self.owners = self._name_owners()

    def stacks(self) -> list[tuple[str, ...]]:
        """By node."""
        stacks: list[tuple[str, ...]] = [()] * UNKNOWN_OWNER
        for node in self._nodes:
            stacks.append((*stacks[self._parents[node]], self._names[node]))
        return stacks

    def paths(self) -> list[CallPath]:
        """Functions that share a name share their paths."""
        stacks = self.stacks()
        cycles: Counter[tuple[int, tuple[str, ...]]] = Counter()
        calls = cycles.copy()
        for node in self._nodes:
            if self._own[node]:
                cycles[self._roots[node], stacks[node]] += self._own[node]
                calls[self._roots[node], stacks[node]] += self._calls[node]
        whole = cycles.total()
        return [
            CallPath(
                stack=list(stack),
                share=own / whole,
                ambiguous=False,
                basis="trace",
                context=self.owners[root],
                calls=calls[root, stack],
                self_cycles=own if self._timing else None,
            )
            for (root, stack), own in cycles.most_common()
        ]

    def contexts(self) -> list[Context]:
        owners, total = self._state.owners, self._state.total[0]
        rows = [
            Context(
                name=name,
                kind="task" if owner < FIRST_HANDLER else "handler",
                entries=int(owners["entries"][owner]),
                instructions=int(owners["instructions"][owner]),
                cycles=int(owners["cycles"][owner]),
            )
            for owner, name in self.owners.items()
        ]
        unknown = owners[UNKNOWN_OWNER]
        rows += [
            Context(
                name=IDLE_NAME,
                kind="idle",
                entries=int(total["waits"]),
                instructions=0,
                cycles=int(total["idle"]),
            ),
            Context(
                name=UNKNOWN_NAME,
                kind="unknown",
                entries=None,
                instructions=int(unknown["instructions"]),
                cycles=int(unknown["cycles"]),
            ),
        ]
        rows = [row for row in rows if row.cycles or row.entries]
        rows.sort(key=lambda row: -(row.cycles or 0))
        if not self._timing:
            for row in rows:
                row.cycles = None
        return rows

    def notes(self) -> list[str]:
        notes = []
        folded = [self._parents[node] for node in self._nodes if self._names[node] == FOLDED_NAME]
        if any(parent >= UNKNOWN_OWNER for parent in folded):
            notes.append(
                f"Calls went deeper than {MAX_PATH_DEPTH}: in those paths, {FOLDED_NAME} stands "
                "for the further callers."
            )
        if any(parent < UNKNOWN_OWNER for parent in folded):
            notes.append(
                f"The program took more than {MAX_PATHS:,} call paths: in the later ones, "
                f"{FOLDED_NAME} stands for all callers."
            )
        if self._state.total["tasks"][0] >= MAX_OWNERS:
            notes.append(f"Tasks after the first {MAX_OWNERS - 1} are counted together.")
        return notes

    def _name_owners(self) -> dict[int, str]:
        names = self._name_tasks()
        for owner in range(FIRST_HANDLER, UNKNOWN_OWNER):
            if (function := self._state.owners["function"][owner]) != UNPLACED:
                names[owner] = self._function_names[function]
        for last, name in (
            (FIRST_HANDLER - 1, "[other tasks]"),
            (UNKNOWN_OWNER - 1, "[other handlers]"),
        ):
            if last in self._roots[UNKNOWN_OWNER:]:
                names[last] = name
        seen = Counter([UNKNOWN_NAME])  # the row for unknown code has that name
        for owner, name in names.items():
            seen[name] += 1
            if seen[name] > 1:
                names[owner] = f"{name} #{seen[name]}"
        return names

    def _name_tasks(self) -> dict[int, str]:
        """A task has the name of the outermost function in which it spent most time. Where that is
        start-up code or a launcher that tasks share, it has the name of what those call."""
        inclusive = self._own.copy()
        children = defaultdict(list)
        for node in reversed(self._nodes):
            inclusive[self._parents[node]] += inclusive[node]
            children[self._parents[node]].append(node)

        def heaviest(node: int) -> int:
            return max(children[node], key=inclusive.__getitem__, default=node)

        entries = {root: heaviest(root) for root in range(FIRST_HANDLER) if children[root]}
        sharing = defaultdict(list)
        for root, node in entries.items():
            sharing[self._names[node]].append(root)
        for roots in sharing.values():
            callees = {root: heaviest(entries[root]) for root in roots}
            launched = all(self._calls[node] <= 1 for node in callees.values())
            if launched and len({self._names[node] for node in callees.values()}) > 1:
                entries |= callees
        mains = {self._roots[node] for node in self._nodes if self._names[node] == "main"}
        return {
            root: "main" if root in mains else self._names[node] for root, node in entries.items()
        }
