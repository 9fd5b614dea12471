#pragma once

/* A command that prints "started" and then needs nothing more of the supervisor. It outlasts the test's deadline. */
#define SLEEPER "setsid python3 -Sc 'import time; print(\"started\", flush=True); time.sleep(100)'"
