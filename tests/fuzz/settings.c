/* The reader and editor of agents' JSON and TOML: whatever it accepts, an addition parses and its removal is exact. */
#include "setup/edit.h"
#include "tests/fuzz/fuzz.h"

#define KEY "Zq9New"

/* The input's second byte says which turns to take. */
static struct entry *choose(struct editor *editor, unsigned turns)
{
    struct entry *chosen = editor->source.root;

    for (; turns; turns >>= 2) {
        struct entry *next = NULL;
        unsigned left = turns & 3;

        ENTRY_FOR_EACH(child, chosen)
        if ((child->type == ENTRY_TABLE || child->type == ENTRY_LIST) && left && !--left)
            next = child;
        if (!next)
            break;
        chosen = next;
    }
    return chosen;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    AUTO(editor_free) struct editor editor = { .name = "input" };
    struct error error;

    editor.source.syntax = input_byte(&input) % 2 ? SYNTAX_TOML : SYNTAX_JSON;
    unsigned turns = input_byte(&input);
    buf_add(&editor.source.text, input.bytes, input.length);
    if (edit_apply(&editor, &error) < 0)
        return 0;

    struct entry *parent = choose(&editor, turns);
    if (!entry_is(parent, ENTRY_TABLE) || entry_get(parent, KEY) || !edit_can_add(parent))
        return 0;
    edit_add(&editor, parent, KEY, "1");
    REQUIRE(edit_apply(&editor, &error) == 0);

    struct entry *added = entry_get(choose(&editor, turns), KEY);
    REQUIRE(entry_is_word(added, "1"));
    edit_remove(&editor, added, 1);
    REQUIRE(edit_apply(&editor, &error) == 0 && buf_holds(&editor.source.text, input.bytes, input.length));
    return 0;
}
