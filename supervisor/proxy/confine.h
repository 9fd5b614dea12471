/* What pegg-proxy gives up once it has started: it reads what clients and servers send, and holds the secrets. */
#pragma once

/* No capabilities, no programs, no writing, and no reading but of the system's files. Call it before any thread starts.
 */
int proxy_confine(void);
