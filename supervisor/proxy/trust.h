/* The roots that servers are checked against: the system's, and those that pegg-run's own environment names. */
#pragma once

#include <openssl/ssl.h>

/* Reads the files that variables name, before the run can change them. */
void trust_read_files(void);

/* Adds all the roots. Parsing them takes long, so it waits for the first connection. */
void trust_fill(X509_STORE *store);
