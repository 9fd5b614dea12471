#include "gate/ruling.h"

#include <stdarg.h>
#include <stdio.h>

struct ruling ruling_make(enum source source, enum outcome outcome, const char *format, ...)
{
    struct ruling ruling = { .outcome = outcome, .source = source };
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(ruling.reason, sizeof(ruling.reason), format, arguments);
    va_end(arguments);
    return ruling;
}
