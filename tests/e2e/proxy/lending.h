/* What the tests of the proxy itself share. */
#pragma once

#include "tests/e2e/proxy/site.h"

#define LEND "--credential", "TOKEN@api.test"
#define CLIENT(...) ARGS("python3", "-S", "client.py", __VA_ARGS__)

/* A shell line in which `get` is curl with the credential. It takes any certificate, as a thief would. */
#define WITH_GET(line) "get() { curl -ksS -H \"Authorization: Bearer $TOKEN\" \"$@\"; }; " line

#define GOT_VALUE "Authorization: Bearer " SITE_VALUE
