"""A board's top level in Verilator, with its UART's pins on a pseudo-terminal."""

import ctypes
import os
import threading
import tty
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_bool, c_char_p, c_double, c_size_t, c_void_p
from pathlib import Path
from typing import Any, Self

from daprof_hdl.board.config import BoardConfig

from .model import gateware_sources, load_model

HARNESS = Path(__file__).with_suffix(".cpp")
_SLICE = 2048  # cycles between two looks at the terminal
_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "board_new": (c_void_p, []),
    "board_delete": (None, [c_void_p]),
    "board_send": (None, [c_void_p, c_char_p, c_size_t]),
    "board_run": (c_size_t, [c_void_p, c_size_t, c_double, c_bool, c_char_p]),
}

Wire = Callable[[bytes], bytes]


def board_model(config: BoardConfig) -> ctypes.CDLL:
    def design() -> Any:
        from daprof_hdl.board.board import Board
        from daprof_hdl.top_level import TopLevel

        return TopLevel(Board(config))

    return load_model(
        "board",
        design=design,
        parameters=config.to_words(),
        sources=gateware_sources("arm9", "board", "profiler", "soc", "taps"),
        harness=HARNESS,
    )


class VirtualBoard:
    """Runs on a thread inside a `with` block. A host opens `port` as it would a serial port.

    To try faults, change the `baud` of the host's end, or pass the bytes through another `to_board`
    or `to_host`. `model` replaces the one of `config`, such as by that of a netlist.
    """

    def __init__(self, config: BoardConfig, model: ctypes.CDLL | None = None) -> None:
        self.baud: float = config.baud
        self.to_board: Wire = bytes
        self.to_host: Wire = bytes
        self.cycles = 0
        self._clock_hz = config.clock_hz
        self._model = model or board_model(config)
        for name, (result, arguments) in _PROTOTYPES.items():
            function = getattr(self._model, name)
            function.restype, function.argtypes = result, arguments
        self._pressed, self._unplugged = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        # Holding the host's end open too keeps the terminal alive between two hosts.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.port = os.ttyname(self._far)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.unplug()
        self._thread.join()

    def press_reset(self) -> None:
        self._pressed.set()

    def unplug(self) -> None:
        self._unplugged.set()

    def _run(self) -> None:
        model, received = self._model, ctypes.create_string_buffer(_SLICE)
        board = model.board_new()
        try:
            while not self._unplugged.is_set():
                with suppress(BlockingIOError):
                    sent = self.to_board(os.read(self._near, 4096))
                    model.board_send(board, sent, len(sent))
                if reset := self._pressed.is_set():
                    self._pressed.clear()
                count = model.board_run(board, _SLICE, self.baud / self._clock_hz, reset, received)
                self.cycles += _SLICE
                if count:
                    with suppress(BlockingIOError):  # as on a real port, unread bytes overflow
                        os.write(self._near, self.to_host(received[:count]))  # type: ignore[arg-type]
        finally:
            model.board_delete(board)
            os.close(self._near)
            os.close(self._far)
