#include "shell/printed.h"

/* Takes the values for a format's conversions from `values`, if that is given. Returns those that are left. */
static const char *const *add_unescaped(struct buf *output, const char *text, const char *const *values)
{
    for (; *text; text++) {
        if (text[0] == '\\' && (text[1] == 'n' || text[1] == 't')) {
            buf_add_char(output, *++text == 'n' ? '\n' : '\t');
        } else if (values && *values && text[0] == '%' && (text[1] == 's' || text[1] == 'b')) {
            add_unescaped(output, *values++, NULL);
            text++;
        } else {
            buf_add_char(output, *text);
        }
    }
    return values;
}

static void add_words(struct buf *output, const char *const *words, char separator)
{
    for (; *words; words++) {
        add_unescaped(output, *words, NULL);
        buf_add_char(output, separator);
    }
}

void printed_add(struct buf *output, const char *name, const char *const *arguments, struct buf *input)
{
    while (*arguments && (*arguments)[0] == '-')
        arguments++;
    if (str_eq(name, "echo") || str_eq(name, "yes")) {
        add_words(output, arguments, ' ');
        buf_add_char(output, '\n');
    } else if (str_eq(name, "printf") && *arguments) {
        add_words(output, add_unescaped(output, arguments[0], arguments + 1), '\n');
    } else if (str_eq(name, "tee") || (str_eq(name, "cat") && !*arguments)) {
        buf_add(output, buf_str(input), input->length);
        buf_free(input);
    }
}
