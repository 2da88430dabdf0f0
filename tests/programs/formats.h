/* A mix of conversions for any FORMAT function that works like snprintf. */
#include "driver.h"

int main(int argc, char **argv)
{
    char line[160];
    for (int rounds = 4 * begin(argc, argv, 50); rounds--;) {
        int a = random16(), b = random16();
        absorb(line, FORMAT(line, sizeof line, "%d %-8u|%08x %o %c", a - b, a * 7u, b, a, 65 + a % 26));
        absorb(line, FORMAT(line, sizeof line, "%20s %.*s", "right", a % 9, "truncated"));
        absorb(line, FORMAT(line, sizeof line, "%.3f %e %g", a / 7.0, b * 1e9, a / (b + 1.0)));
    }
    return finish(0);
}
