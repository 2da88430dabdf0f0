"""Verilator and Icarus Verilog: from PATH when fit, else conda-forge's in the user's cache."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from daprof_hdl.cache import build_once, cache_root

from .errors import SimulatorError


@dataclass(frozen=True)
class Tool:
    command: str  # also the conda-forge package
    oldest: tuple[int, int]
    pinned: str
    needs: tuple[str, ...] = ()

    @property
    def prefix(self) -> Path:
        """Where daprof installs its own copy."""
        return cache_root() / "tools" / f"{self.command}-{self.pinned}"

    def on_path(self) -> str | None:
        """The user's own copy, if it is new enough and has what it needs."""
        found = shutil.which(self.command)
        if not found or not all(map(shutil.which, self.needs)):
            return None
        banner = subprocess.run([found, "-V"], capture_output=True, text=True).stdout
        version = re.search(r"(\d+)\.(\d+)", banner)
        return found if version and tuple(map(int, version.groups())) >= self.oldest else None

    def search_path(self) -> str:
        """A value for PATH under which the tool runs, installing it first if need be."""
        path = os.environ.get("PATH", os.defpath)
        if self.on_path():
            return path
        build_once(self.prefix, self._install)
        # The prefix holds a Python too, which must not hide ours.
        return os.pathsep.join([str(Path(sys.executable).parent), str(self.prefix / "bin"), path])

    def _install(self, prefix: Path) -> None:
        import asyncio

        import rattler

        async def install() -> None:
            records = await rattler.solve(
                ["conda-forge"],
                [f"{self.command}=={self.pinned}"],
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(records, prefix, show_progress=False)

        name = f"{self.command} {self.pinned}"
        print(f"daprof: installing {name} from conda-forge into {prefix}", file=sys.stderr)
        try:
            asyncio.run(install())
        except Exception as error:  # rattler's errors share no narrower base
            reason = str(error).partition("\n")[0]
            raise SimulatorError(
                f"could not install {name} from conda-forge: {reason}\n"
                f"Check the network, or put {name} on PATH."
            ) from error


VERILATOR = Tool("verilator", oldest=(5, 36), pinned="5.052", needs=("make", "c++"))
ICARUS = Tool("iverilog", oldest=(12, 0), pinned="13_0")
