"""Clang, LLD and the compiler's support routines, all from the ziglang package."""

import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pythondata_software_picolibc
import ziglang

from daprof_firmware.errors import BuildError
from daprof_hdl.cache import build_once, cache_root

ZIG = Path(ziglang.__file__).parent
PICOLIBC = Path(pythondata_software_picolibc.data_location) / "newlib"
RUNTIME = Path(__file__).parent / "runtime"
INCLUDES = [
    RUNTIME / "include",
    PICOLIBC / "libc/tinystdio",
    PICOLIBC / "libc/include",
    ZIG / "lib/include",
]
FLAGS = [
    *("-g", "-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer", "-nostdinc"),
    *(f"-isystem{folder}" for folder in INCLUDES),
    # A program has one thread.
    *(f"-D{keyword}=" for keyword in ("_Thread_local", "thread_local", "__thread")),
]


@dataclass(frozen=True)
class Target:
    machine: str  # its folder in runtime/
    clang: tuple[str, ...]
    zig: tuple[str, ...]  # for the support routines


_ARM926 = ("--target=armv5te-none-eabi", "-mcpu=arm926ej-s", "-mfloat-abi=soft")
ARM = Target("arm", _ARM926, ("-target", "arm-freestanding-eabi", "-mcpu", "arm926ej_s"))
THUMB = Target("arm", (*_ARM926, "-mthumb"), ARM.zig)


def folder_for(name: str, *inputs: object) -> Path:
    """The place in the cache for what these tools make of `inputs`."""
    key = hashlib.sha256(repr((_fingerprint(), inputs)).encode()).hexdigest()[:20]
    return cache_root() / "firmware" / f"{name}-{key}"


def compile_object(target: Target, source: Path, output: Path, flags: Sequence[str]) -> None:
    # __FILE__ is the bare name, so that the code is the same wherever the source lies.
    name_only = f"-fmacro-prefix-map={source.parent}/="
    _clang(target, source, name_only, *flags, "-c", "-o", output)


def included_files(target: Target, source: Path, flags: Sequence[str]) -> list[Path]:
    """`source` and the headers that it includes, the C library's apart."""
    rule = _clang(target, source, *flags, "-MM", "-MT", "x")
    names = re.findall(r"(?:\\[ #]|\S)+", rule.replace("\\\n", " "))[1:]
    plain = (re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names)
    return [source, *(Path(name).absolute() for name in plain)]


def link(target: Target, objects: Sequence[Path], output: Path) -> None:
    options = ["--gc-sections", "-zmax-page-size=4096", f"--script={RUNTIME}/link.ld"]
    _zig("ld.lld", *options, "-o", output, *objects, support_routines(target))


def support_routines(target: Target) -> Path:
    """An object with division, soft float and the like. Each of its symbols is weak."""

    def build(folder: Path) -> None:
        options = ["-OReleaseFast", "-ffunction-sections", "-fdata-sections", "-fno-builtin"]
        options += ["-fomit-frame-pointer", "-fstrip", "-fno-compiler-rt"]
        options += [f"-femit-bin={folder / 'support.o'}"]
        caches = dict.fromkeys(["ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"], f"{folder}/zig")
        _zig("build-obj", ZIG / "lib/compiler_rt.zig", *target.zig, *options, env=caches)
        shutil.rmtree(folder / "zig")

    key = hashlib.sha256(repr((_releases(), target.zig)).encode()).hexdigest()[:20]
    return build_once(cache_root() / "firmware" / f"support-{key}", build) / "support.o"


def _releases() -> tuple[object, ...]:
    # The compiler's size stands for its version, which takes far longer to ask for.
    return (ZIG / "zig").stat().st_size, pythondata_software_picolibc.version_str


@cache
def _fingerprint() -> str:
    """Changes with the tools, the runtime and the way in which we call them."""
    files = sorted([*RUNTIME.rglob("*.*"), *RUNTIME.parent.glob("*.py")])
    digest = hashlib.sha256(repr((_releases(), FLAGS)).encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def _clang(target: Target, source: Path, *options: str | Path) -> str:
    language = ["-xc"] if source.suffix == ".C" else []  # MAIN.C comes from Windows, not from C++
    return _zig("clang", *target.clang, *FLAGS, *options, *language, source)


def _zig(*arguments: str | Path, env: dict[str, str] | None = None) -> str:
    # The host's own include paths must not reach a cross-compiler.
    inherited = {k: v for k, v in os.environ.items() if k not in ("CPATH", "C_INCLUDE_PATH")}
    result = subprocess.run(
        [ZIG / "zig", *arguments], capture_output=True, env=inherited | (env or {}), check=False
    )
    if result.returncode:
        raise BuildError(_first_error(result.stderr.decode(errors="replace")))
    return os.fsdecode(result.stdout)


def _first_error(output: str) -> str:
    if missing := re.findall(r"undefined symbol: (.*)", output):
        return (
            f"Nothing defines {', '.join(missing)}.\n"
            "Add the source that does, or build an ELF with your own toolchain."
        )
    errors = [line for line in output.splitlines() if "error: " in line] or [output.strip()]
    more = f" It is the first of {len(errors)} errors." if len(errors) > 1 else ""
    return f"{errors[0]}\nCorrect that, or build an ELF with your own toolchain.{more}"
