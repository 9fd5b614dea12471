#pragma once

#include "secrets/dotenv_mask.h"

/* The masked copy without its padding, or "line N" and the mistake. It lasts until the next call. */
const char *masked(const char *text, struct masking masking);
