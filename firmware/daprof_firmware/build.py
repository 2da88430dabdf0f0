"""Builds a bundled workload, or a user's C files, into an ELF in the user's cache."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from daprof_firmware import toolchain
from daprof_firmware.errors import BuildError as BuildError
from daprof_firmware.toolchain import ARM, THUMB, Target
from daprof_hdl.cache import build_once, is_built

WORKLOAD_FOLDER = Path(__file__).parent / "workloads"
LEVELS = ("0", "1", "2", "3", "s", "z", "g")
SUFFIXES = (".c", ".s")

# Each takes a size from 1 as argv[1] and a seed as argv[2], and exits 0 if its results are right.
WORKLOADS = {
    "adpcm": "IMA ADPCM: encodes and decodes speech-like sound",
    "crc": "CRC-32 of frames, by table, by four tables and bit by bit",
    "dijkstra": "Shortest paths in a road grid, with a binary heap",
    "edges": "Canny edge detection",
    "fft": "Fixed-point FFT of windowed tones, and its inverse",
    "interpreter": "A compiler and bytecode interpreter for a small language",
    "jpeg": "JPEG-style DCT, quantisation and Huffman coding, there and back",
    "lzss": "LZSS compression with hash chains, and expansion",
    "matrix": "LU decomposition and matrix product in soft float",
    "search": "String search: Horspool, Knuth-Morris-Pratt and wildcards",
    "sha": "SHA-256 and HMAC",
    "sort": "Quicksort, merge sort, heapsort and radix sort",
    "scheduler": "Tasks under a pre-emptive scheduler, with a timer interrupt",
}
# The measurements are over WORKLOADS, which stand for real programs.
BUNDLED = WORKLOADS | {"growth": "Routines of known growth, for --collect data"}
# These need the simulated system's timer, so an instruction-set emulator cannot run them.
NEED_TIMER = frozenset({"scheduler"})


def build_workload(name: str, *, thumb: bool = False, optimize: str = "2") -> Path:
    if name not in BUNDLED:
        raise BuildError(f"There is no workload {name!r}. Choose from {', '.join(BUNDLED)}.")
    folder = WORKLOAD_FOLDER / name
    sources = sorted(folder.glob("*.[cS]")) or [folder.with_suffix(".c")]
    return build_sources(sources, thumb=thumb, optimize=optimize, name=name)


def build_sources(
    paths: Sequence[str | Path],
    *,
    thumb: bool = False,
    optimize: str = "2",
    flags: Sequence[str] = (),
    name: str | None = None,
) -> Path:
    """The ELF, with debug information, for C and assembly files. `optimize` is what follows -O,
    and `flags` go to the compiler. It is built again when a source or a header has changed."""
    sources = [Path(path).absolute() for path in paths]
    _check(sources, optimize)
    target = THUMB if thumb else ARM
    # Folders in the flags are relative to where the user stands.
    recipe = sources, target, [f"-O{optimize}", *flags], Path.cwd() if flags else None
    name = name or sources[0].stem
    try:
        return _cached(name, *recipe) / f"{name}.elf"
    except OSError as error:
        raise BuildError(
            f"Cannot build {name}: {error.strerror}: {error.filename}.\n"
            "If that is in daprof's cache, set DAPROF_CACHE to a folder that you can write to."
        ) from None


def _check(sources: list[Path], optimize: str) -> None:
    if optimize not in LEVELS:
        raise BuildError(f"There is no level -O{optimize}. Choose from {', '.join(LEVELS)}.")
    if not sources:
        raise BuildError("There is nothing to build. Name a C file.")
    for source in sources:
        if not source.is_file():
            raise BuildError(f"{source} is not a file. Check the path.")
        if source.suffix.lower() not in SUFFIXES:
            raise BuildError(
                f"{source.name} is not C or assembly. Build an ELF with your own toolchain."
            )


def _cached(name: str, sources: list[Path], target: Target, flags: list[str], *key: object) -> Path:
    home = toolchain.folder_for("program", name, sources, target, flags, key)
    listing = home / "files.json"  # those that the last build read

    def folder_for(files: list[str]) -> Path:
        contents = [Path(file).read_bytes() if Path(file).is_file() else None for file in files]
        return home / toolchain.folder_for("elf", files, contents).name

    if listing.exists() and is_built(folder := folder_for(json.loads(listing.read_text()))):
        return folder
    files = [str(f) for source in sources for f in toolchain.included_files(target, source, flags)]
    folder = build_once(
        folder_for(files), lambda at: _build(at / f"{name}.elf", sources, target, flags)
    )
    draft = home / f"files-{os.getpid()}.json"
    draft.write_text(json.dumps(files))
    draft.replace(listing)
    return folder


def _build(output: Path, sources: list[Path], target: Target, flags: list[str]) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from daprof_firmware import library

    objects = [output.with_name(f"{number}.o") for number in range(len(sources))]
    for source, path in zip(sources, objects, strict=True):
        toolchain.compile_object(target, source, path, flags)
    with ThreadPoolExecutor() as pool:
        pool.submit(toolchain.support_routines, target)  # on a first run, beside the library
        toolchain.link(target, [*objects, *library.objects_for(target, objects)], output)
