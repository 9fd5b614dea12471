/* How a test learns that a sanitizer in pegg-run had something to report. */
#pragma once

#include "common/util.h"

#define SANITIZER_STATUS 86

static inline bool is_sanitizer_report(const char *output)
{
    return strstr(output, "Sanitizer:") || strstr(output, ": runtime error: ");
}
