#include "common/nearest.h"

#include <ctype.h>
#include <sys/param.h>

#define MAX_WORD 32

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* How many letters must be added, dropped, changed or swapped with their neighbour. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strlen(a), columns = strlen(b), cost[MAX_WORD + 1][MAX_WORD + 1];

    if (rows > MAX_WORD || columns > MAX_WORD)
        return SIZE_MAX;
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;

            if (i && j)
                best =
                    MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

const char *nearest_name(const char *word, const char *const names[], size_t count)
{
    size_t length = strlen(word), best = length < 6 ? 2 : length < 12 ? 3 : 4;
    const char *nearest = NULL;

    for (size_t i = 0; i < count; i++) {
        size_t distance = names[i] ? edit_distance(word, names[i]) : SIZE_MAX;

        if (distance < best) {
            best = distance;
            nearest = names[i];
        }
    }
    return nearest;
}

void nearest_explain(struct buf *out, const char *word, const char *const names[], size_t count)
{
    const char *nearest = nearest_name(word, names, count), *separator = "expected ";

    for (size_t i = 0; i < count; i++)
        if (names[i]) {
            buf_format(out, "%s%s", separator, names[i]);
            separator = i + 2 == count ? " or " : ", ";
        }
    if (nearest)
        buf_format(out, " (did you mean \"%s\"?)", nearest);
}
