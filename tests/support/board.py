"""The virtual board of the tests, and small programs for it."""

from daprof_hdl.board.config import BoardConfig
from tests.support.programs import build_text

CONFIG = BoardConfig()

_RUNTIME = r"""
static inline int host(int operation, const void *argument) {
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile(SVC : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}
#define HOST(operation, ...) host(operation, (int[]){__VA_ARGS__})
int main(void);
void _start(void) { for (;;) HOST(0x20, 0x20026, main()); }

volatile int cells[40];
__attribute__((noipa)) void fill(int count) { for (int i = 0; i < count; i++) cells[i] += i; }
__attribute__((noipa)) int sort(int count) {
    int moves = 0;
    for (int i = 1; i < count; i++)
        for (int j = i; j && cells[j - 1] * 77 % 64 > cells[j] * 77 % 64; j--, moves++) {
            int kept = cells[j]; cells[j] = cells[j - 1]; cells[j - 1] = kept;
        }
    return moves;
}
"""
SORTS = """
int main(void) {
    int moves = 0, *cycles = (int *)0xf000;
    for (int round = 0; round < ROUNDS; round++) { fill(30); moves += sort(10 + round % 20); }
    host(4, "sorted\\n");
    host(0x30, cycles);
    for (const char *text = "by UART\\n"; *text; text++) *(volatile int *)0xf0001000 = *text;
    return (moves + *cycles) % 100;
}
"""


def build_small(text=SORTS, rounds=12, thumb=False, flags=()):
    """With no C library, which would take seconds to load bit by bit."""
    call = "svc 0xab" if thumb else "svc 0x123456"
    text = f'#define SVC "{call}"\n#define ROUNDS {rounds}\n{_RUNTIME}{text}'
    return build_text(text, bare=True, thumb=thumb, flags=flags)


def soc_file(config, folder):
    """For `daprof run`, as docs/boards.md gives it."""
    path = folder / "board.toml"
    path.write_text(
        f"instruction_cache = {config.instruction_cache}\ndata_cache = {config.data_cache}\n"
        f"[[memory]]\nbase = {config.ram_base}\nsize = {config.ram_size}\n"
        "wait_states = 2\nburst_wait_states = 2\n"
    )
    return path


def figures(capture, basis="table"):
    """What a board and a simulation must agree on."""
    profile = capture.profile(basis)
    summary = profile.summary
    loops = {x.header: (x.executions, x.iterations, x.cycles, x.self_cycles) for x in profile.loops}
    return summary.cycles, summary.instructions, summary.exit_status, summary.counters, loops
