"""A program with recursion, a longjmp, and a name that could break any format."""

AWKWARD = '(1) <[u8; 4] as "é">::f,\n\x1b[0m 7'
SHOWN = '(1) <[u8; 4] as "é">::f,\\n\\x1b[0m 7'
PLACEHOLDER = "x" * len(AWKWARD.encode())
SOURCE = f"""#include <setjmp.h>
#define APART __attribute__((noinline))
volatile int sink, ten = 10;
jmp_buf back;
APART void {PLACEHOLDER}(void) {{
    for (int i = 0; i < ten; i++)
        sink++;
}}
APART void dive(int depth) {{
    for (int i = 0; i < ten; i++) {{
        {PLACEHOLDER}();
        if (i == 2 && depth) dive(depth - 1);
        if (i == 2 && sink) longjmp(back, 1);
    }}
}}
APART void unused(void) {{ sink = 1; }}
int main(void) {{
    for (volatile int round = 0; round < 4; round++)
        if (!setjmp(back)) dive(4);
    if (!ten)
        unused();
    return 0;
}}
"""
