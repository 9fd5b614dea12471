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

int output_help(const struct config *config, enum config_use use, const char *usage)
{
    AUTO_BUF struct buf text = { 0 };

    if (config->version) {
        buf_add_str(&text, "pegg-run " PEGG_VERSION "\n");
    } else {
        buf_format(&text, "%s\nOptions:\n", usage);
        config_describe_options(use, &text);
    }
    return output_print(&text);
}
