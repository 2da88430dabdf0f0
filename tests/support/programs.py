"""Test programs, built as users build theirs: with GCC and newlib. Builds are cached."""

import hashlib
import subprocess
from pathlib import Path

from daprof_hdl.cache import build_once, cache_root
from tests.support.outside import need

SOURCES = Path(__file__).parents[1] / "programs"

# Drivers in tests/programs for code that we did not write, each with the header it needs.
# argv[1] is the size, from 1; argv[2] a seed. Each prints a digest of its results and exits 0.
OUTSIDE = {
    "stb_png": "stb/stb_image.h",
    "stb_jpeg": "stb/stb_image.h",
    "stb_zlib": "stb/stb_image.h",
    "stb_resize": "stb/stb_image_resize.h",
    "stb_dxt": "stb/stb_dxt.h",
    "stb_sprintf": "stb/stb_sprintf.h",
    "stb_perlin": "stb/stb_perlin.h",
    "xxhash": "xxhash.h",
    "newlib_printf": None,
    "newlib_qsort": None,
    "newlib_libm": None,
}
HEADERS = Path("/usr/include")


def build_text(text, language="c", *, thumb=False, optimize="2", flags=(), bare=False, script=None):
    """The path of the ELF for `text`, in the `language` "c", "cpp" or "S".

    A `bare` program has no C library and starts at its own `_start`. `script` is the text of a
    linker script. `flags` come last, so they can override the others.
    """
    files = {f"program.{language}": text + "\n"}
    if script:
        files["link.ld"] = script
        flags = ["-Tlink.ld", *flags]
    return _build("program", files, [f"program.{language}"], thumb, optimize, flags, bare)


def build_file(source, *, thumb=False, optimize="2", flags=(), bare=False):
    """The same for a file: a path, or the name of one in tests/programs, such as "shapes.cpp"."""
    source = SOURCES / source
    files = {path.name: path.read_text() for path in [source, *sorted(source.parent.glob("*.h"))]}
    return _build(source.stem, files, [source.name], thumb, optimize, flags, bare)


def build_outside(name, *, thumb=False, optimize="2"):
    """The same for a name in OUTSIDE."""
    if OUTSIDE[name]:
        need(str(HEADERS / OUTSIDE[name]))
    flags = ["-idirafter", str(HEADERS)]
    return build_file(f"{name}.c", thumb=thumb, optimize=optimize, flags=flags)


def _build(name, files, sources, thumb, optimize, flags, bare):
    compiler = "arm-none-eabi-g++" if sources[0].endswith(".cpp") else "arm-none-eabi-gcc"
    need(compiler)
    command = [compiler, "-mcpu=arm926ej-s", "-mthumb" if thumb else "-marm", "-g"]
    command += [f"-O{str(optimize).removeprefix('-O')}", *sources, "-o", f"{name}.elf"]
    command += ["-nostdlib", "-lgcc"] if bare else ["--specs=rdimon.specs", "-lm"]
    if compiler.endswith("++"):
        command += ["-Wl,--gc-sections"]  # unused parts of libstdc++ want getentropy
    command += flags

    def build(folder):
        for file, text in files.items():
            (folder / file).write_text(text)
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    key = hashlib.sha256(repr((command, files)).encode()).hexdigest()[:16]
    return build_once(cache_root() / "test-programs" / f"{name}-{key}", build) / f"{name}.elf"
