"""One pass over a capture's packets: what arrived, what did not, and all but the trace."""

from collections import Counter
from typing import TYPE_CHECKING

from daprof.analysis.table_loops import TableLosses
from daprof.capture.packets import Packet
from daprof.decode.fields import field_reader
from daprof.decode.table import TableDecoder
from daprof.profile import Summary
from daprof_hdl.packets import PacketKind, summary_layout

if TYPE_CHECKING:
    from daprof.capture.reader import Capture

_CUT_SHORT = {
    "max_cycles": "the run was stopped at --max-cycles",
    "interrupted": "the run was interrupted",
    "link": "the link to the board failed",
    "fault": "the program faulted",
}


class Survey:
    def __init__(self, capture: "Capture") -> None:
        self._capture = capture
        self.mapped = capture.description.loops
        self.sample_packets: list[Packet] = []
        self._totals: dict[str, int] = {}  # the SUMMARY packet's fields, if it arrived
        self._missing = 0
        self._bytes: Counter[PacketKind] = Counter()
        table = TableDecoder(capture.config)
        for packet in capture.packets():
            self._missing += packet.missing
            self._bytes[packet.kind] += packet.link_bytes
            if packet.kind is PacketKind.LOOP:
                table.add(packet.payload)
            elif packet.kind is PacketKind.SUMMARY:
                self._totals = field_reader(summary_layout(capture.config))(packet.payload)
            elif packet.kind not in (PacketKind.TRACE, PacketKind.DATA):
                self.sample_packets.append(packet)
        self.tallies = table.tallies

    def table_losses(self) -> TableLosses:
        totals = self._totals
        return TableLosses(
            cycles=totals.get("cycles"),
            rows=bool(self._missing or not totals or totals["lost_rows"]),
            steps=bool(totals.get("lost_steps")),
            contexts=bool(totals.get("recycled")),
            written=self._written(),
        )

    def summary(self) -> Summary:
        capture, totals, outcome = self._capture, self._totals, self._capture.outcome
        gaps = self._gaps()
        return Summary(
            program=capture.description.program,
            instructions=totals.get("instructions"),
            cycles=totals.get("cycles"),
            exit_status=outcome.exit_status if outcome else None,
            ending=outcome.reason if outcome else None,
            complete=not gaps,
            lost=self._missing + totals.get("lost_steps", 0) + totals.get("lost_rows", 0),
            bytes=self._link_bytes(),
            gaps=gaps,
            notes=self._notes(),
        )

    def _link_bytes(self) -> dict[str, int]:
        collect, sent = self._capture.description.settings.collect, self._bytes
        sizes = {
            "loops": sent[PacketKind.LOOP],
            "samples": sent[PacketKind.SAMPLE] + sent[PacketKind.COUNTERS],
            "timing" if "timing" in collect else "flow": sent[PacketKind.TRACE],
            "data": sent[PacketKind.DATA],
        }
        return {name: size for name, size in sizes.items() if name in collect}

    def _gaps(self) -> list[str]:
        totals, outcome = self._totals, self._capture.outcome
        layout = summary_layout(self._capture.config)

        def count(name: str) -> str:
            return f"{totals[name]:,}" + " or more" * (totals[name] + 1 >> layout[name].width)

        gaps = []
        if not totals or not outcome:
            gaps.append("the capture is cut off or damaged before the end of the run")
        if outcome and outcome.reason in _CUT_SHORT:
            gaps.append(_CUT_SHORT[outcome.reason])
        if self._missing:
            gaps.append(f"packets were lost or damaged on the link: {self._missing:,}")
        if totals.get("lost_steps"):
            gaps.append(f"instructions found the profiler's queue full: {count('lost_steps')}")
        if totals.get("lost_rows"):
            gaps.append(f"evicted loop rows found no room on the link: {count('lost_rows')}")
        if totals.get("saturated"):
            gaps.append(f"the counters were full after {totals['cycles']:,} cycles")
        return gaps

    def _notes(self) -> list[str]:
        notes = []
        if self._totals.get("recycled"):
            notes.append(
                f"The program ran more tasks than the {self._capture.config.tasks} that this "
                "profiler tells apart, so some lost their stacks when they were switched out."
            )
        if written := self._written():
            notes.append(
                f"The program stored into its code, from {written[0]:#x} to {written[-1]:#x}."
            )
        return notes

    def _written(self) -> range:
        if not (self._totals and self._capture.config.guarded):
            return range(0)
        return range(4 * self._totals["written_first"], 4 * self._totals["written_last"] + 4)
