#include "cli/output.h"

#include "common/file.h"
#include "common/notice.h"

int output_print(const struct buf *text)
{
    int result = fd_write_all(STDOUT_FILENO, text->data, text->length);

    if (result < 0 && result != -EPIPE)
        notice("cannot write to stdout: %s", strerror(-result));
    return result < 0 ? EXIT_CANNOT_START : 0;
}

int output_fail(const struct error *error)
{
    notice("%s", error->text);
    return EXIT_CANNOT_START;
}
