/* The same program, for the system in soc.toml. */
#define ACCELERATOR 0x40000000
#include "frames.c"
