#include "ledger/paint.h"

#include <stdio.h>

#include "common/text.h"

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

struct grouped grouped(uint64_t number)
{
    struct grouped result;
    struct grouped higher = number >= 1000 ? grouped(number / 1000) : (struct grouped){ "" };

    snprintf(result.text, sizeof(result.text), number >= 1000 ? "%.26s,%03u" : "%s%u", higher.text,
             (unsigned)(number % 1000));
    return result;
}

void paint(const struct screen *screen, const char *style, const char *format, ...)
{
    bool styled = screen->shape.colour && style[0];
    va_list arguments;

    buf_add_str(screen->out, styled ? style : "");
    va_start(arguments, format);
    buf_vformat(screen->out, format, arguments);
    va_end(arguments);
    buf_add_str(screen->out, styled ? "\033[0m" : "");
}

size_t paint_fitted(const struct screen *screen, const char *style, const char *text, size_t used)
{
    AUTO_BUF struct buf safe = { 0 };
    size_t width = used + 16 < screen->shape.columns ? screen->shape.columns - used : 16;

    text_add_escaped(&safe, text, strlen(text));
    if (text_fitting(buf_str(&safe), safe.length, width) == safe.length) {
        paint(screen, style, "%s", buf_str(&safe));
        return safe.length < width ? safe.length : width;
    }
    size_t head = text_fitting(safe.data, safe.length, width / 2), tail = head, left = width - width / 2 - 3;
    while ((safe.data[tail] & 0xc0) == 0x80 ||
           tail + text_fitting(safe.data + tail, safe.length - tail, left) < safe.length)
        tail++;
    paint(screen, style, "%.*s...%s", (int)head, safe.data, safe.data + tail);
    return width;
}

void paint_row(const struct screen *screen, const char *style, const char *label, const char *text, const char *note)
{
    AUTO_BUF struct buf safe = { 0 };

    text_add_escaped(&safe, label, strlen(label));
    paint(screen, PLAIN, "  ");
    paint(screen, style, "%-*.*s", LABEL_WIDTH, (int)text_fitting(buf_str(&safe), safe.length, LABEL_WIDTH),
          buf_str(&safe));
    paint(screen, PLAIN, " ");
    paint_fitted(screen, PLAIN, text, INDENT + (note[0] ? strlen(note) + 2 : 0));
    if (note[0])
        paint(screen, DIM, "  %s", note);
    paint(screen, PLAIN, "\n");
}

void paint_counted(const struct screen *screen, const char *style, const char *label, const char *text, uint64_t count)
{
    AUTO_FREE char *note = count > 1 ? xformat("%s times", grouped(count).text) : xstrdup("");

    paint_row(screen, style, label, text, note);
}

void paint_line(const struct screen *screen, const char *style, const char *format, ...)
{
    AUTO_BUF struct buf text = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    paint_fitted(screen, style, text.data, 0);
    paint(screen, PLAIN, "\n");
}

bool paint_gather(const struct screen *screen, struct buf *names, const char *name)
{
    if (names->length && INDENT + names->length + strlen(", ") + strlen(name) > screen->shape.columns)
        return false;
    buf_format(names, "%s%s", names->length ? ", " : "", name);
    return true;
}
