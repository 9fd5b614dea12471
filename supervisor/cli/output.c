#include "cli/output.h"

#include <sys/ioctl.h>

#include "common/file.h"
#include "common/notice.h"

enum {
    PIPED_COLUMNS = 120,
    PIPED_LINES = 50,
    FEWEST_COLUMNS = 40,
    MOST_LINES = 200,
};

struct screen_shape output_measure_screen(void)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    struct screen_shape shape = { PIPED_COLUMNS, PIPED_LINES, false };
    struct winsize size;

    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return shape;
    shape.colour = !(no_colour && no_colour[0]) && !(terminal && str_eq(terminal, "dumb"));
    /* The last column stays empty, and two lines are left for the shell's prompts. */
    if (size.ws_col >= FEWEST_COLUMNS)
        shape.columns = size.ws_col - 1U;
    if (size.ws_row > 2)
        shape.lines = size.ws_row < MOST_LINES ? size.ws_row - 2U : MOST_LINES;
    return shape;
}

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
