import pytest

from daprof.analysis.loop_rows import loop_row
from daprof.program.elf import Program
from tests.support.programs import build_text

SOURCE = """
#define INLINE static inline __attribute__((always_inline))
__attribute__((noipa)) void use(int n) {}
INLINE int odd(const int *p) {
    return *p & 1;
}
INLINE int length(const volatile char *s) {
    int n = 0;
    while (s[n])  // loop: inlined
        n++;
    return n;
}
void body_first(const int *a, int n) {
    for (int i = 0; i < n; i++) {  // loop: body_first
        use(odd(a + i));
        if (a[i] < 0)
            break;
    }
}
void inlined_test(const int *a) {
    while (odd(a))  // loop: inlined_test
        use(*a++);
}
void nested(const int *a, int n) {
    for (int i = 0; i < n; i++)  // loop: nested
        for (int j = 0; j < a[i]; j++)  // loop: nested
            use(j);
}
void at_the_bottom(int n) {
    do {
        use(n);
    } while (--n);  // loop: at_the_bottom
}
void inlined(const char *s) {
    use(length(s));
}
"""


@pytest.mark.parametrize(("optimize", "thumb"), [("0", False), ("2", False), ("s", True)])
def test_a_loop_has_the_line_of_its_statement(optimize, thumb):
    elf = build_text(SOURCE, optimize=optimize, thumb=thumb, bare=True, flags=["-enested"])
    program = Program.load(elf)
    rows = [loop_row(program, index, "trace") for index in range(len(program.flow.loops))]
    assert sorted((row.line, row.function) for row in rows) == [
        (number, line.partition("// loop: ")[2])
        for number, line in enumerate(SOURCE.split("\n"), 1)
        if "// loop" in line
    ]
    outer, inner = (row for row in rows if row.function == "nested")
    assert (outer.parent, inner.parent) == (None, outer.header)
    assert all(row.file.endswith("program.c") and row.header % 2 == 0 for row in rows)
