# Amaranth has no types. Its enums are Python's, and mypy may take all else on trust.
import enum
from typing import Any

class Enum(enum.Enum):  # type: ignore[misc]
    def __init_subclass__(cls, *, shape: Any = ...) -> None: ...

def __getattr__(name: str) -> Any: ...
