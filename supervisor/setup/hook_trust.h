/*
 * Codex skips a hook until its config.toml has the hook's hash, under a key that gives the hook's place in hooks.json.
 * These take a hook's entry in `hooks`, and do nothing for the other agents.
 */
#pragma once

#include "setup/setup.h"

int hook_trust_add(struct setup *setup, const struct settings_file *hooks, struct entry *hook);

/* Drops the trust that setup gave at places where its hook no longer is. */
int hook_trust_sweep(struct setup *setup);

/* `going` is the hook or its group. The user's hooks after that move up, and keep their trust. */
int hook_trust_remove(struct setup *setup, const struct settings_file *hooks, struct entry *hook,
                      const struct entry *going);
