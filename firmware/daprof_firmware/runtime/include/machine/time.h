/* In place of picolibc's, whose clock() would count only hundredths of a second. */
#pragma once

#define _CLOCKS_PER_SEC_ 1000000
