#include "setup/edit.h"

#include "common/text.h"
#include "setup/toml.h"

struct splice {
    size_t from, to;
    size_t order;
    char *text;
};

static void drop_splices(struct editor *editor)
{
    for (size_t i = 0; i < editor->splice_count; i++)
        free(editor->splices[i].text);
    free(editor->splices);
    editor->splices = NULL;
    editor->splice_count = 0;
}

void editor_free(struct editor *editor)
{
    drop_splices(editor);
    entry_tree_free(&editor->source);
}

static void queue(struct editor *editor, size_t from, size_t to, const char *text)
{
    editor->splices = array_grow(editor->splices, editor->splice_count, sizeof(*editor->splices));
    editor->splices[editor->splice_count] = (struct splice){ from, to, editor->splice_count, xstrdup(text) };
    editor->splice_count++;
}

static int compare_splices(const void *left, const void *right)
{
    const struct splice *a = left, *b = right;

    return (a->from != b->from ? a->from < b->from : a->order < b->order) ? -1 : 1;
}

static const char *text_of(const struct editor *editor)
{
    return buf_str(&editor->source.text);
}

/* Neighbours that are removed may both claim the comma between them. */
static void make_splices(struct editor *editor)
{
    struct buf out = { 0 };
    size_t done = 0;

    qsort(editor->splices, editor->splice_count, sizeof(*editor->splices), compare_splices);
    for (const struct splice *splice = editor->splices; splice < editor->splices + editor->splice_count; splice++) {
        if (splice->from > done)
            buf_add(&out, text_of(editor) + done, splice->from - done);
        buf_add_str(&out, splice->text);
        done = splice->to > done ? splice->to : done;
    }
    buf_add(&out, text_of(editor) + done, editor->source.text.length - done);
    drop_splices(editor);
    entry_tree_free(&editor->source);
    editor->source.text = out;
}

int edit_apply(struct editor *editor, struct error *error)
{
    if (editor->splice_count)
        make_splices(editor);
    else if (editor->source.root)
        return 0;
    entry_tree_clear(&editor->source);

    int result =
        (editor->source.syntax == SYNTAX_JSON ? entry_tree_read_json : toml_read)(&editor->source, editor->name, error);
    if (result < 0)
        entry_tree_clear(&editor->source);
    return result;
}

char *edit_quote(const char *text)
{
    struct buf quoted = { 0 };

    text_add_json(&quoted, text, strlen(text));
    return buf_take(&quoted);
}

static const char *line_end_of(const struct editor *editor)
{
    const char *text = text_of(editor), *end = strchr(text, '\n');

    return end && end > text && end[-1] == '\r' ? "\r\n" : "\n";
}

static size_t line_end_at(const char *at)
{
    return str_starts(at, "\r\n") ? 2 : *at == '\n';
}

/* Where the line end before `at` starts, if only blanks lie between; else `at`. */
static size_t break_before(const struct editor *editor, size_t at)
{
    const char *text = text_of(editor);
    size_t start = at;

    while (start && (text[start - 1] == ' ' || text[start - 1] == '\t'))
        start--;
    if (!start || text[start - 1] != '\n')
        return at;
    return start - 1 - (start > 1 && text[start - 2] == '\r');
}

static bool starts_line(const struct editor *editor, const struct entry *entry)
{
    return break_before(editor, entry->start) != entry->start;
}

/* A line end, and the indent of the line that `entry` starts. */
static char *margin_of(const struct editor *editor, const struct entry *entry)
{
    size_t start = break_before(editor, entry->start);

    return start == entry->start ? xstrdup(line_end_of(editor))
                                 : xstrndup(text_of(editor) + start, entry->start - start);
}

/* One level of indent: that of the root's first member. */
static char *indent_of(const struct editor *editor)
{
    const struct entry *first = entry_first(editor->source.root);
    AUTO_FREE char *margin = first ? margin_of(editor, first) : xstrdup("");
    const char *indent = margin + line_end_at(margin);

    return xstrdup(indent[0] ? indent : "  ");
}

/* The offset of the comma after an entry, or 0. */
static size_t comma_after(const struct entry *entry)
{
    size_t at = entry_tree_skip(entry->source, entry->end, false);

    return entry->source->text.data[at] == ',' ? at : 0;
}

static void lay_out(struct buf *out, struct json value, const char *margin, const char *indent)
{
    AUTO_FREE char *inner = xformat("%s%s", margin, indent);
    struct json_cursor child = { 0 };

    if (!json_next(value, &child) || (!child.key.text && json_type(child.value) != JSON_OBJECT)) {
        buf_add(out, value.text, value.length);
        return;
    }
    char before = value.text[0];
    do {
        buf_format(out, "%c%s", before, inner);
        if (child.key.text)
            buf_format(out, "%.*s: ", (int)child.key.length, child.key.text);
        lay_out(out, child.value, inner, indent);
        before = ',';
    } while (json_next(value, &child));
    buf_format(out, "%s%c", margin, value.text[value.length - 1]);
}

/* `margin` is NULL where all must stay on one line. */
static void add_member(const struct editor *editor, struct buf *out, const char *key, const char *value,
                       const char *margin)
{
    AUTO_FREE char *indent = indent_of(editor);
    bool is_json = editor->source.syntax == SYNTAX_JSON;
    struct json parsed;

    if (key && is_json)
        text_add_json(out, key, strlen(key));
    else if (key)
        toml_add_key(out, key);
    buf_add_str(out, !key ? "" : is_json ? ": " : " = ");
    if (is_json && margin && json_validate(value, strlen(value), JSON_PLAIN, &parsed, NULL) == 0)
        lay_out(out, parsed, margin, indent);
    else
        buf_add_str(out, value);
}

/* Whatever the brackets held, such as a comment, comes after the new lines. */
static void add_to_empty(struct editor *editor, const struct entry *parent, const char *key, const char *value)
{
    AUTO_FREE char *outer = margin_of(editor, parent), *indent = indent_of(editor);
    AUTO_FREE char *margin = xformat("%s%s", outer, indent);
    bool is_spread = editor->source.syntax == SYNTAX_JSON && (!parent->parent || starts_line(editor, parent));
    AUTO_BUF struct buf out = { 0 };

    buf_add_str(&out, is_spread ? margin : "");
    add_member(editor, &out, key, value, is_spread ? margin : NULL);
    buf_add_str(&out, is_spread ? outer : "");
    queue(editor, parent->value + 1, parent->value + 1, buf_str(&out));
}

/* `prefix` is the `a.b.` of a dotted key. */
static void add_after(struct editor *editor, const struct entry *last, const char *prefix, const char *key,
                      const char *value)
{
    size_t comma = comma_after(last), after = comma ? comma + 1 : last->end;
    size_t end_of_line = entry_tree_skip(&editor->source, after, true);
    bool has_own_line = starts_line(editor, last) && line_end_at(text_of(editor) + end_of_line);
    AUTO_FREE char *margin = has_own_line ? margin_of(editor, last) : NULL;
    AUTO_BUF struct buf out = { 0 };
    size_t at = has_own_line ? end_of_line : after;

    if (!comma)
        queue(editor, last->end, last->end, ",");
    buf_format(&out, "%s%s", margin ?: " ", prefix);
    add_member(editor, &out, key, value, margin);
    buf_add_str(&out, comma ? "," : "");
    queue(editor, at, at, buf_str(&out));
}

/* A new line of TOML after that of `above`, or with NULL as the first. */
static void add_line(struct editor *editor, const struct entry *above, const char *prefix, const char *key,
                     const char *value)
{
    AUTO_FREE char *margin = above ? margin_of(editor, above) : xstrdup("");
    AUTO_BUF struct buf out = { 0 };
    size_t at = above ? entry_tree_skip(&editor->source, above->end, true)
                      : text_bom_length(text_of(editor), editor->source.text.length);

    buf_format(&out, "%s%s", margin, prefix);
    add_member(editor, &out, key, value, NULL);
    buf_add_str(&out, above ? "" : line_end_of(editor));
    queue(editor, at, at, buf_str(&out));
}

static const struct entry *last_value_in(struct entry *parent)
{
    const struct entry *last = NULL;

    ENTRY_FOR_EACH(child, parent)
    last = child->form == FORM_VALUE ? child : last;
    return last;
}

bool edit_can_add(struct entry *parent)
{
    return parent->form != FORM_IMPLIED || !parent->parent || last_value_in(parent);
}

void edit_add(struct editor *editor, struct entry *parent, const char *key, const char *value)
{
    const struct entry *sibling = last_value_in(parent);
    const struct entry *around = parent->form == FORM_VALUE ? parent : sibling ? sibling->around : NULL;
    AUTO_FREE char *prefix =
        sibling ? xstrndup(text_of(editor) + sibling->start, sibling->own_key - sibling->start) : xstrdup("");

    if (around && around->written_last)
        add_after(editor, around->written_last, prefix, key, value);
    else if (around)
        add_to_empty(editor, around, key, value);
    else
        add_line(editor, sibling ?: parent->parent ? parent : NULL, prefix, key, value);
}

void edit_insert(struct editor *editor, const struct entry *list, const struct entry *next, const struct strlist *words)
{
    AUTO_FREE char *margin = next && starts_line(editor, next) ? margin_of(editor, next) : xstrdup(" ");
    AUTO_FREE char *separator = xformat(",%s", margin), *joined = strlist_join(words, separator);
    AUTO_FREE char *text = xformat("%s%s", joined, next ? separator : "");
    size_t at = next ? next->start : list->value + 1;

    queue(editor, at, at, text);
}

void edit_replace(struct editor *editor, const struct entry *entry, const char *value)
{
    queue(editor, entry->value, entry->end, value);
}

void edit_rename(struct editor *editor, const struct entry *entry, const char *key)
{
    AUTO_BUF struct buf written = { 0 };

    toml_add_key(&written, key);
    queue(editor, entry->own_key, entry->own_key_end, buf_str(&written));
}

/* A line of TOML goes with the line end before it, and a header with an empty line too. A comment on it stays. */
static void remove_line(struct editor *editor, const struct entry *entry)
{
    const char *text = text_of(editor);
    size_t from = break_before(editor, entry->start), to = entry->end;

    if (text[to] && !line_end_at(text + to))
        from = entry->start;
    else if (from == entry->start)
        to += line_end_at(text + to);
    else if (entry->form == FORM_SECTION && from && text[from - 1] == '\n')
        from = break_before(editor, from);
    queue(editor, from, to, "");
}

static void remove_enclosed(struct editor *editor, const struct entry *entry)
{
    const char *text = text_of(editor);
    size_t comma = comma_after(entry), from = entry->start, to = entry->end + (comma == entry->end);

    if (comma > entry->end)
        queue(editor, comma, comma + 1, "");
    if (!comma && entry->written_before)
        queue(editor, comma_after(entry->written_before), comma_after(entry->written_before) + 1, "");
    if (starts_line(editor, entry) && line_end_at(text + to))
        from = break_before(editor, from);
    else if (entry != entry->around->written_last)
        to += text[to] == ' ';
    else if (entry->written_before && !starts_line(editor, entry))
        from -= text[from - 1] == ' ';
    queue(editor, from, to, "");
}

/* Takes away the line that add_to_empty() gave to the closing bracket. */
static void close_up(struct editor *editor, const struct entry *first, const struct entry *last)
{
    const struct entry *around = last->around;
    AUTO_FREE char *outer = margin_of(editor, around);
    size_t to = last->end + (comma_after(last) == last->end);

    if (starts_line(editor, first) && break_before(editor, first->start) == around->value + 1 &&
        str_starts(text_of(editor) + to, outer))
        queue(editor, to, to + strlen(outer), "");
}

void edit_remove(struct editor *editor, const struct entry *entry, size_t count)
{
    const struct entry *first = entry;

    for (; count; count--, entry = entry->next) {
        (entry->around ? remove_enclosed : remove_line)(editor, entry);
        if (entry->around && !first->written_before && entry == entry->around->written_last)
            close_up(editor, first, entry);
    }
}

void edit_add_root(struct editor *editor)
{
    AUTO_FREE char *text = xformat("{}%s", line_end_of(editor));
    size_t at = text_bom_length(text_of(editor), editor->source.text.length);

    queue(editor, at, at, text);
}

void edit_remove_root(struct editor *editor)
{
    const struct entry *root = editor->source.root;

    queue(editor, root->value, root->end + line_end_at(text_of(editor) + root->end), "");
}

void edit_add_section(struct editor *editor, const char *const path[], size_t depth)
{
    const char *text = text_of(editor), *line_end = line_end_of(editor);
    size_t at = editor->source.text.length;
    bool is_first = at == text_bom_length(text, at);
    AUTO_BUF struct buf header = { 0 };

    if (!is_first) {
        at = text[at - 1] == '\n' ? break_before(editor, at) : at;
        buf_format(&header, "%s%s", line_end, line_end);
    }
    for (size_t i = 0; i < depth; i++) {
        buf_add_char(&header, i ? '.' : '[');
        toml_add_key(&header, path[i]);
    }
    buf_format(&header, "]%s", is_first ? line_end : "");
    queue(editor, at, at, buf_str(&header));
}
