#include "common/strlist.h"

#include "common/buf.h"

void strlist_free(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strlist){ 0 };
}

void strlist_take(struct strlist *list, char *text)
{
    list->items = array_grow(list->items, list->count + 1, sizeof(*list->items));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strlist_add(struct strlist *list, const char *text)
{
    strlist_take(list, xstrdup(text));
}

bool strlist_has(const struct strlist *list, const char *text)
{
    return str_in(text, (const char *const *)list->items, list->count);
}

char *strlist_join(const struct strlist *list, const char *separator)
{
    struct buf joined = { 0 };

    for (size_t i = 0; i < list->count; i++) {
        buf_add_str(&joined, i ? separator : "");
        buf_add_str(&joined, list->items[i]);
    }
    return buf_take(&joined);
}
