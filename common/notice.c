#include "common/notice.h"

#include <stdatomic.h>

#include "common/file.h"
#include "common/text.h"

static atomic_int destination = STDERR_FILENO;

void notice(const char *format, ...)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf line = { 0 };
    va_list arguments;

    va_start(arguments, format);
    buf_vformat(&text, format, arguments);
    va_end(arguments);
    buf_add_str(&line, "pegg-run: ");
    text_add_escaped(&line, text.data, text.length);
    buf_add_char(&line, '\n');
    (void)fd_write_all(destination, line.data, line.length);
}

void notice_redirect(int fd)
{
    destination = fd;
}
