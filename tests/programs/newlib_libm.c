#include "driver.h"
#include <math.h>

int main(int argc, char **argv)
{
    for (int rounds = 4 * begin(argc, argv, 40); rounds--;) {
        double x = random16() / 997.0 + 0.01, y = random16() / 32768.0 - 1;
        double results[] = {sin(x), cos(x), atan2(y, x), exp(y),     log(x),
                            sqrt(x), tanh(y), pow(x, y),  fmod(x, 0.3), sinf(y)};
        absorb(results, sizeof results);
    }
    return finish(0);
}
