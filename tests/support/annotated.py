"""One small program with all that a listing must show, and its captures of each kind."""

import io
import tempfile
from functools import cache
from pathlib import Path

import daprof
from tests.support.programs import build_text

MARKUP = "</script><img src=x onerror=alert(1)><b>&amp;'{{7*7}}%{x}"
ESCAPES = "\x1b[2J\x9b\u202e"
ODD_NAME = f"odd{MARKUP}{ESCAPES}"
SOURCE = f"""#define APART __attribute__((noipa))
volatile unsigned sink, divisor = 7;
volatile float scale = 1.5f;
int table[4096];
static inline unsigned mix(unsigned x) {{ return x * x ^ x >> 3; }} /* inlined */
APART void arithmetic(int n) {{
    for (int i = 0; i < n; i++) {{
        sink = (1000003 * i) / divisor; /* divides */
        sink = scale * i; /* floats */
        sink = mix(sink); /* mixes */
    }}
}}
APART unsigned fib(unsigned n) {{ return n < 2 ? n : fib(n - 1) + fib(n - 2) + sink; }}
APART void walk(void) {{ for (int i = 0; i < 1024; i += 8) sink = table[i]; }}
APART void leave(void) {{ sink = 1; walk(); }} /* jumps */
APART void never(void) {{ sink = 2; }}
APART void odd_{"x" * (len(ODD_NAME.encode()) - 4)}(int n) {{\f
\twhile (n--) sink = n % 5 ? n : sink; /* {MARKUP}{ESCAPES} {"関数" * 40} */
}}
APART void overflow_the_link(void) {{
    static const volatile char bytes[1 << 16];
    for (unsigned n = 0, x = 1; n < 40000; n++) sink = bytes[(x = x * 1103515245 + 12345) >> 16];
}}
int main(int argc, char **argv) {{
    for (int n = 1; n <= 20; n++) arithmetic(n); /* drives */
    fib(11);
    leave();
    walk();
    odd_{"x" * (len(ODD_NAME.encode()) - 4)}(3000);
    if (argc > 1) overflow_the_link();
    return 0;
}}"""
KINDS = {
    "all": {},
    "thumb": {},
    "stripped": {},
    "table": {"collect": "loops"},
    "samples": {"collect": "samples", "period": 16},
    "misses": {"collect": "samples", "event": "dcache_misses", "period": 1},
    "flow": {"collect": "flow"},
    "gaps": {"collect": "timing", "baud": 0, "arguments": ["overflow"]},
    "no source": {"sources": False},
    "cold": {"window": daprof.Window(start="walk", count=1)},
    "warm": {"window": daprof.Window(start="walk", skip=1, count=1)},
}
_FOLDER = tempfile.TemporaryDirectory()


def line_of(marker):
    return next(n for n, line in enumerate(SOURCE.split("\n"), 1) if marker in line)


@cache
def capture(kind="all"):
    """Its `name` is its path."""
    built = build_text(SOURCE, thumb=kind == "thumb", flags=["-s"] * (kind == "stripped"))
    name, elf = ODD_NAME.encode(), Path(_FOLDER.name, "program.elf")
    elf.write_bytes(built.read_bytes().replace(b"odd_".ljust(len(name), b"x"), name))
    path = Path(_FOLDER.name, f"{kind}.daprof")
    return daprof.run(elf, output=path, stdout=io.BytesIO(), **KINDS[kind])
