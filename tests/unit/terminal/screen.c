#include <criterion/criterion.h>

#include "terminal/screen.h"

#define COLOURS "\033]104\033\\\033]105\033\\\033]110\033\\\033]111\033\\\033]112\033\\"

Test(screen, undoes_only_what_is_left_changed)
{
    static const struct {
        const char *output, *undo;
    } rows[] = {
        { "plain \u65e5\r\n\033[1;31mred\033[0m\033[K", "" },
        { "\033[?1049h\033[?25l\033=\033>\033[?25h\033[?1049l", "" },
        { "\033]0;title\a\033]11;?\033\\\033]4;1;?\a\033]8;;x\033\\", "" },
        { "\033[?1049;1000h\033[8m\033c", "" },
        { "\033[?1000;1049h\033[?25l", "\033[?1049l\033[?25h\033[?1000l" },
        { "\033[8m\033(0\016", "\033[m\033(B\017" },
        { "\033[2;5r", "\0337\033[r\0338" },
        { "\033[>1u\033[>3u\033[>1u\033[<u", "\033[<2u" },
        { "\033Pq", SCREEN_BREAK },
        { "\033]11;#000\a", COLOURS },
        { "\033]4;1;?;2;red\a", COLOURS },
        { "\033]010;black", SCREEN_BREAK COLOURS },
        { "\xc2\x9d", COLOURS },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_BUF struct buf undo = { 0 };
        struct screen screen = { 0 };

        for (const char *at = rows[i].output; *at; at++)
            cr_assert_eq(screen_follow(&screen, (char[]){ *at }, 1), 1);
        screen_add_undo(&screen, &undo);
        cr_expect_str_eq(buf_str(&undo), rows[i].undo, "row %zu", i);
    }
}

Test(screen, drops_the_answerback_query_and_redoes_modes)
{
    char output[] = "a\005b\033[?2004h\033[8m\033=";
    AUTO_BUF struct buf redo = { 0 };
    struct screen screen = { 0 };

    cr_expect_eq(screen_follow(&screen, output, strlen(output)), strlen(output) - 1);
    cr_expect(str_starts(output, "ab"));
    screen_add_redo(&screen, &redo);
    cr_expect_str_eq(buf_str(&redo), "\033[?2004h\033=");
}
