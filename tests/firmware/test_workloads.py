import re
import shutil

import numpy as np
import pytest

from daprof.program.elf import Program
from daprof_firmware.build import (
    NEED_TIMER,
    WORKLOAD_FOLDER,
    WORKLOADS,
    build_sources,
    build_workload,
)
from daprof_hdl.retire import Cause, Kind
from daprof_sim.records import column
from tests.support.qemu import run_qemu
from tests.support.simulate import simulate
from tests.support.unicorn_run import run_unicorn

PLAIN = [name for name in WORKLOADS if name not in NEED_TIMER]
MEMORY = 256 * 1024

# One slip in each workload's algorithm, which its check must notice.
SLIPS = {
    "adpcm": ("code = error < 0 ? 8 : 0", "code = error > 0 ? 8 : 0"),
    "crc": ("tables[2][crc >> 8", "tables[1][crc >> 8"),
    "dijkstra": ("through < distance[road->to]", "distance[road->to] == UNREACHED"),
    "edges": ("all[at] > all[at - step] && ", ""),
    "fft": ("low->im - turned.im", "low->im + turned.im"),
    "interpreter": ("*top >>= top[1]", "*top >>= top[1] + 1"),
    "jpeg": ("bits + 1 - (1 << size)", "bits - (1 << size)"),
    "lzss": ("{length, at - from}", "{length, at - from + 1}"),
    "matrix": ("line[column] -= factor", "line[column] += factor"),
    "search": ("= length - 1 - i", "= length + 1 - i"),
    "sha": ("rotate(far, 7)", "rotate(far, 8)"),
    "sort": ("keys[child + 1] > keys[child]", "keys[child + 1] < keys[child]"),
    "scheduler": ("msr spsr_fsxc, r0", "msr spsr_c, r0"),
}


@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
@pytest.mark.parametrize("name", PLAIN)
def test_the_core_runs_a_workload_as_unicorn_does(name, thumb):
    path = build_workload(name, thumb=thumb)
    ours, reference = simulate(path, [1]), run_unicorn(path, [1])
    assert ours.ending.exit_status == 0
    assert ours.stdout == reference.stdout
    assert ours.stdout.startswith(f"{name}: ok".encode())
    assert np.array_equal(ours.pcs, reference.pcs)
    assert len(ours.pcs) < 500_000
    assert (np.mean(ours.pcs & 1) > 0.2) == thumb


@pytest.mark.parametrize("name", PLAIN)
def test_default_size_memory_and_seeds(name):
    path = build_workload(name)
    run = run_unicorn(path, sp=True)
    assert 1_000_000 <= len(run.pcs) <= 20_000_000
    image = max(segment.address + segment.size for segment in Program.load(path).segments)
    assert image + int(run.sps.max() - run.sps.min()) < MEMORY
    assert run_qemu(path) == (0, run.stdout, b"")
    others = [run_qemu(path, ["-", seed]) for seed in (0, 2)]
    assert [status for status, _, _ in others] == [0, 0]
    assert len({run.stdout, *(stdout for _, stdout, _ in others)}) == 3


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_check_notices_a_slip(name, tmp_path):
    folder = shutil.copytree(WORKLOAD_FOLDER, tmp_path / "workloads")
    sources = sorted(folder.glob(f"{name}/*.[cS]")) or [folder / f"{name}.c"]
    right, wrong = SLIPS[name]
    [source] = [source for source in sources if right in source.read_text()]
    source.write_text(source.read_text().replace(right, wrong))
    run = simulate(build_sources(sources), [4])
    assert run.ending.exit_status == 1
    assert re.match(rb"check failed at line \d+", run.stderr)


@pytest.mark.parametrize("thumb", [False, True], ids=["arm", "thumb"])
def test_the_scheduler_preempts_yields_and_idles(thumb):
    run = simulate(build_workload("scheduler", thumb=thumb), [2])
    assert run.ending.exit_status == 0
    kinds = column(run.cycles, "kind")[column(run.cycles, "valid") == 1]
    assert {Kind.INTERRUPT.value, Kind.TRAP.value, Kind.RESUME.value} <= set(kinds.tolist())
    assert Cause.IDLE.value in column(run.cycles, "cause")
    assert not column(run.cycles, "task").any()
    variable = run.program.symbols.address_of("pxCurrentTCB")
    stores = (column(run.cycles, "access") == 2) & (column(run.cycles, "address") == variable)
    assert len(set(column(run.cycles, "stored")[stores].tolist()) - {0}) == 5
    assert max(s.address + s.size for s in run.program.segments) < MEMORY * 3 // 4


@pytest.mark.parametrize("size", ["0", "many", "3x"])
def test_a_bad_size_is_refused(size):
    run = run_unicorn(build_workload("crc"), [size])
    assert (run.exit_status, run.stdout) == (2, b"")
    assert b"[SIZE [SEED]]" in run.stderr
