"""What a capture says beside the link's bytes, and its JSON form."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

from daprof.settings import Settings, Window
from daprof_hdl.config import Config


@dataclass(frozen=True, kw_only=True)
class MappedLoops:
    """What the loop map held. Headers have the Thumb bit."""

    headers: dict[int, int]  # by slot
    aliased: list[int]  # headers whose marks the hardware cannot tell from other code
    whole: bool  # no function was left out


@dataclass(frozen=True, kw_only=True)
class Description:
    """All that is known before the program starts."""

    program: str
    arguments: list[str]
    settings: Settings
    loops: MappedLoops

    def to_json(self) -> dict[str, Any]:
        fields = asdict(self)
        fields["settings"]["collect"] = sorted(self.settings.collect)
        return fields

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        settings, loops = fields["settings"], fields["loops"]
        settings |= {
            "collect": frozenset(settings["collect"]),
            "config": Config(**settings["config"]),
            "window": settings["window"] and Window(**settings["window"]),
        }
        loops["headers"] = {int(slot): int(pc) for slot, pc in loops["headers"].items()}
        fields |= {"settings": Settings(**settings), "loops": MappedLoops(**loops)}
        return cls(**fields)


class HostWrite(NamedTuple):
    """Memory that the host filled while the core was halted, which no packet shows."""

    after: int  # the instructions that had retired, recorded or not
    address: int
    size: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How the run ended."""

    reason: str  # as `Summary.ending`
    exit_status: int | None
    message: str | None
