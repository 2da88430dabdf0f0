#define FORMAT snprintf
#include "formats.h"
