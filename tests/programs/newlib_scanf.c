#include "driver.h"
#include <time.h>

int main(int argc, char **argv)
{
    int failed = 0;
    for (int n = 10 * begin(argc, argv, 20); n--;) {
        char text[96], month[8];
        time_t when = (time_t)random16() * 30011;
        size_t length = strftime(text, sizeof text, "%d %b %Y %H.%M%S", gmtime(&when));
        int day, year;
        double hour;
        failed |= sscanf(text, "%d %3s %i %lf", &day, month, &year, &hour) != 4;
        failed |= strstr(text, month) == 0 || strtol(text, 0, 10) != day;
        absorb(text, length);
        absorb(&hour, sizeof hour);
    }
    return finish(failed);
}
