/* The options that `pegg-run grants` keeps for a workspace's ordinary runs. A word is "--NAME=VALUE". */
#pragma once

#include "config/options.h"

/* Applies the workspace's words, unless `line` and the files have made this a read-only run or an MCP server. */
int kept_apply(struct loader *loader, const struct command_line *line);

/* For a loader with no hosts: applies the workspace's kept ones, or those of the nearest workspace around it. */
int kept_apply_nearest_hosts(struct loader *loader);

/* Fails if a run would, given the words `kept` and then the words `added`. */
int kept_check(struct config *config, const struct strlist *kept, const struct strlist *added, struct error *error);

bool kept_word_lists_host(const char *word);

/* The choice as a word that means the same from any folder, as a new string. */
char *kept_word(const struct config *config, const struct choice *choice);

/* Whether one word takes the place of the other: they are equal, or are about one variable. */
bool kept_words_clash(const char *a, const char *b);

/* Appends the word as it would be typed in a shell, with "..." for a variable's value. */
void kept_describe(const char *word, struct buf *out);
