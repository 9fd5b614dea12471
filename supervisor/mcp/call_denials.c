#include "mcp/call_denials.h"

#include "common/text.h"

uint64_t call_denials_count(struct call_denials *denials)
{
    LOCK_SCOPE(&denials->lock);
    return denials->count;
}

void call_denials_add(struct call_denials *denials, const char *line)
{
    struct call_denial *latest = denials->latest;
    size_t leaving = 0;

    LOCK_SCOPE(&denials->lock);
    for (size_t i = 0; i < CALL_DENIALS_KEPT; i++)
        if (latest[i].line && str_eq(latest[i].line, line))
            leaving = i;
    free(latest[leaving].line);
    memmove(&latest[leaving], &latest[leaving + 1], (CALL_DENIALS_KEPT - 1 - leaving) * sizeof(*latest));
    latest[CALL_DENIALS_KEPT - 1] = (struct call_denial){ xstrdup(line), ++denials->count };
}

void call_denials_list(struct call_denials *denials, uint64_t since, struct buf *out)
{
    LOCK_SCOPE(&denials->lock);
    for (const struct call_denial *denial = denials->latest; denial < denials->latest + CALL_DENIALS_KEPT; denial++) {
        if (denial->number <= since)
            continue;
        buf_add_str(out, out->length ? "\npegg-run: " : "pegg-run: ");
        text_add_escaped(out, denial->line, strlen(denial->line));
    }
}
