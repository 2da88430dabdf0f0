"""Rewrites the runtime's symbols.txt: `python -m tests.firmware.symbol_index`.

Run it after changing picolibc's version or what the runtime defines. It compiles the whole library.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from daprof_firmware.library import INDEX, member, symbols_of
from daprof_firmware.toolchain import ARM, PICOLIBC, RUNTIME, support_routines

FOLDERS = ["tinystdio", "stdlib", "string", "ctype", "errno", "locale", "search", "signal", "time"]
FOLDERS = [f"libc/{name}" for name in FOLDERS] + ["libm/math", "libm/common", "libm/complex"]
# The other variants of what our configuration chooses, and what needs an operating system.
LEFT_OUT = re.compile(
    r"""libc/tinystdio/(.to._engine|atold_engine|.toa_data|.*exchange|conv_flt|ultoa_invert
        |posixiob|strtold.*|freopen)
      |libc/stdlib/(malloc-.*|.*mallocr|mtrim|__.*|atexit|cxa_.*|exit|on_exit.*|quick_exit|.*dtoa.*
        |ecvtbuf|efgcvt|mprec|strto.*|wcsto(d|ld|.*_r)|arc4.*|mstats|calloc|rpmatch)
      |libc/search/(hash(?!_func).*|ndbm) |libc/time/(clock|wcsftime) |libc/string/strn?dup_r""",
    re.VERBOSE,
)


def files():
    """Where two define a symbol, the earlier counts."""
    yield from ("runtime/MACHINE/entry.S", "runtime/MACHINE/setjmp.S")
    yield from (f"runtime/{path.name}" for path in sorted(RUNTIME.glob("*.c")))
    yield from ("libc/misc/init.c", "libc/misc/fini.c", "libc/misc/ffs.c")
    for folder in FOLDERS:
        for path in sorted((PICOLIBC / folder).glob("*.c")):
            if not LEFT_OUT.fullmatch(f"{folder}/{path.stem}"):
                yield f"{folder}/{path.name}"


def main():
    names = list(files())
    with ThreadPoolExecutor(2) as pool:
        members = list(pool.map(partial(member, ARM), names))
    rows = ["# Each file, and the symbols it defines. Made by tests/firmware/symbol_index.py."]
    known, needs = set(), {}
    for name, (_, (defined, needed)) in zip(names, members, strict=True):
        if defined - known:
            rows.append(" ".join([name, *sorted(defined - known)]))
            needs[name] = needed
            known |= defined
    INDEX.write_text("\n".join(rows) + "\n")
    known |= symbols_of(support_routines(ARM))[0]
    for name, needed in needs.items():
        if needed - known:
            print(name, "needs", *sorted(needed - known))


if __name__ == "__main__":
    main()
