/* What the summary's screen is drawn with. */
#pragma once

#include "ledger/summary.h"

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN ""

enum {
    LABEL_WIDTH = 9,
    INDENT = 2 + LABEL_WIDTH + 1,
};

struct screen {
    const struct summary *summary;
    struct screen_shape shape;
    struct buf *out;
};

const char *plural(uint64_t count);

/* 1,234,567 */
struct grouped {
    char text[32];
};
struct grouped grouped(uint64_t number);

/* Only for text that is known to be safe; the functions after it escape theirs. */
void paint(const struct screen *screen, const char *style, const char *format, ...) PRINTF_LIKE(3, 4);

/* Drops the middle of `text` if it is wider than what `used` columns leave. Returns at least its width. */
size_t paint_fitted(const struct screen *screen, const char *style, const char *text, size_t used);

void paint_line(const struct screen *screen, const char *style, const char *format, ...) PRINTF_LIKE(3, 4);

/* "  label     text  note", where the note is safe. */
void paint_row(const struct screen *screen, const char *style, const char *label, const char *text, const char *note);
void paint_counted(const struct screen *screen, const char *style, const char *label, const char *text, uint64_t count);

/* Adds `name` to a list for one row's text. False if it would not fit; the first always goes in. */
bool paint_gather(const struct screen *screen, struct buf *names, const char *name);
