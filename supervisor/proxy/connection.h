/* What becomes of a connection: its first bytes say whether it is read, or passed on as it is. */
#pragma once

#include "proxy/link.h"

/* The body of a connection's thread. It takes `link`, a struct link from malloc. */
void *connection_serve(void *link);
