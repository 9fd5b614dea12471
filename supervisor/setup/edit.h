/*
 * Changes to a JSON or TOML text that leave every other byte alone and follow its layout. Removing what was added gives
 * the text back exactly. Edits are queued, so the tree stays whole until edit_apply(); those of one batch must be in
 * different brackets, or of different entries. Values are given as they are to be written.
 */
#pragma once

#include "setup/entry.h"

struct splice;

struct editor {
    struct entry_tree source;
    const char *name; /* For errors. */
    struct splice *splices;
    size_t splice_count;
};

void editor_free(struct editor *editor);

/* Makes the queued edits, if any, and reads the text: earlier entries are gone. Call it first, too. */
int edit_apply(struct editor *editor, struct error *error);

void edit_replace(struct editor *editor, const struct entry *entry, const char *value);

/* Gives an entry of TOML another key. */
void edit_rename(struct editor *editor, const struct entry *entry, const char *key);

/* False for a table of TOML that has only other tables in it, and no header. */
bool edit_can_add(struct entry *parent);

/* Adds a last member, or with no `key` an element. In JSON, an object in `value` is laid out as its neighbours are. */
void edit_add(struct editor *editor, struct entry *parent, const char *key, const char *value);

/* Puts `words` in a list, before its element `next`, which is NULL only if the list is empty. */
void edit_insert(struct editor *editor, const struct entry *list, const struct entry *next,
                 const struct strlist *words);

/* Removes `count` neighbours, from `entry` on. Of a TOML section only the header goes. */
void edit_remove(struct editor *editor, const struct entry *entry, size_t count);

/* Gives a JSON text with no value an empty object, and takes that away. */
void edit_add_root(struct editor *editor);
void edit_remove_root(struct editor *editor);

/* Adds the TOML section of the first `depth` keys of `path`, at the end. */
void edit_add_section(struct editor *editor, const char *const path[], size_t depth);

/* `text` as a string of either syntax, as a new string. */
char *edit_quote(const char *text);
