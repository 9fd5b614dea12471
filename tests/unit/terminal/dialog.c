/* Which bytes answer a prompt, and how it is drawn. Time is a number here. */
#include <criterion/criterion.h>

#include "common/text.h"
#include "terminal/dialog.h"

#define NONCE 0x0123abcfU
#define ECHO_OF_NONCE "\033[9;1R\033[9;2R\033[9;3R\033[9;4R\033[9;11R\033[9;12R\033[9;13R\033[9;16R"

static const struct prompt question = {
    .tool = "bash", .program = "cat", .verb = "read", .target = "/srv/a/x", .why = "out of bounds", .folder = "/srv/a"
};

struct desk {
    struct dialog dialog;
    struct keys keys;
    int64_t now;
};

static void pass_time(struct desk *desk, int64_t ms)
{
    AUTO_BUF struct buf out = { 0 };

    desk->now += ms;
    dialog_advance(&desk->dialog, desk->now, &out);
}

static void type(struct desk *desk, const char *bytes)
{
    for (; *bytes; bytes++)
        dialog_key(&desk->dialog, keys_feed(&desk->keys, (unsigned char)*bytes), desk->now);
    pass_time(desk, 0);
}

static struct desk shown(void)
{
    struct desk desk = { .dialog.view = { .prompt = &question, .columns = 80, .rows = 24 }, .now = 1000 };
    AUTO_BUF struct buf out = { 0 };

    dialog_show(&desk.dialog, NONCE, desk.now, &out);
    return desk;
}

static struct desk armed(void)
{
    struct desk desk = shown();

    type(&desk, ECHO_OF_NONCE);
    pass_time(&desk, DIALOG_QUIET_MS);
    cr_assert(desk.dialog.view.armed);
    return desk;
}

Test(dialog, keys_answer)
{
    static const struct {
        const char *typed;
        enum prompt_answer answer;
        bool widened;
    } rows[] = {
        { "a", PROMPT_ALLOW, false },
        { "A", PROMPT_ALLOW_ALL, false },
        { "r\n", PROMPT_REJECT, false },
        { "\r", PROMPT_ALLOW, false },
        { "\033[C\r", PROMPT_ALLOW_ALL, false },
        { "\033OB\t\r", PROMPT_REJECT, false },
        { "\033[D\r", PROMPT_REJECT, false },
        { "wa", PROMPT_ALLOW, true },
        { "wwA", PROMPT_ALLOW_ALL, false },
        { "\003a", PROMPT_DISMISSED, false },
        { "\004", PROMPT_DISMISSED, false },
        { "\033[O\033[?62;4ca", PROMPT_ALLOW, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct desk desk = armed();

        type(&desk, rows[i].typed);
        cr_expect_eq(desk.dialog.answer, rows[i].answer, "row %zu", i);
        cr_expect_eq(desk.dialog.view.widened, rows[i].widened, "row %zu", i);
    }
}

Test(dialog, reports_never_answer_even_a_byte_at_a_time)
{
    static const char *const rows[] = {
        "\033]la\033\\",
        "\033]11;rgb:aaaa/aaaa/aaaa\a",
        "\033P1$r0;A\r\033\\",
        "\033_Gi=1;a\033\\",
        "\x9dla\x9c",
        "\xc2\x9dla\xc2\x9c",
        "\033]l\342\200\234a\033\\",
        "\033[M aA",
        "\033[[A",
        "\033[?1;2A",
        "\033[200~a\r\033[201~",
        "\033/A",
        "\033a",
        "\2331;1r",
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct desk desk = armed();

        for (const char *at = rows[i]; *at; at++) {
            type(&desk, (char[]){ *at, '\0' });
            cr_expect_eq(desk.dialog.answer, PROMPT_UNAVAILABLE, "row %zu", i);
            pass_time(&desk, DIALOG_QUIET_MS);
        }
        type(&desk, "\r");
        cr_expect_eq(desk.dialog.answer, PROMPT_ALLOW, "row %zu", i);
    }
}

Test(dialog, words_for_another_reader_do_not_answer)
{
    struct desk desk = armed();

    type(&desk, "apt");
    for (const char *at = "make all\r"; *at; at++) {
        pass_time(&desk, DIALOG_QUIET_MS / 2);
        type(&desk, (char[]){ *at, '\0' });
        cr_expect_eq(desk.dialog.answer, PROMPT_UNAVAILABLE);
    }
    pass_time(&desk, DIALOG_QUIET_MS);
    type(&desk, "r");
    cr_expect_eq(desk.dialog.answer, PROMPT_REJECT);
}

Test(dialog, arms_only_after_the_echo_or_a_silence)
{
    struct desk desk = shown();

    type(&desk, "a");
    for (int i = 0; i < 20; i++) {
        type(&desk, "\033[1;1R");
        pass_time(&desk, DIALOG_ECHO_MS - 1);
        cr_expect_not(desk.dialog.view.armed);
    }
    pass_time(&desk, 1);
    cr_expect(desk.dialog.view.armed);
    cr_expect_eq(desk.dialog.answer, PROMPT_UNAVAILABLE);
}

Test(dialog, esc_dismisses_once_a_second_esc_is_too_late)
{
    struct desk desk = armed();

    type(&desk, "\033");
    dialog_key(&desk.dialog, keys_expire(&desk.keys), desk.now);
    pass_time(&desk, DOUBLE_ESC_MS - 1);
    cr_expect_eq(desk.dialog.answer, PROMPT_UNAVAILABLE);
    pass_time(&desk, 1);
    cr_expect_eq(desk.dialog.answer, PROMPT_DISMISSED);
}

/* Checks each line's width and that the only controls are styles, and counts the letter `counted`. */
static size_t check_lines(const char *text, unsigned columns, char counted)
{
    size_t width = 0, count = 0;

    while (*text) {
        uint32_t code = 0;
        size_t size = utf8_decode(text, strlen(text), &code);

        cr_assert_gt(size, 0);
        if (code == '\033') {
            size = 3 + strspn(text + 2, "0123456789;");
            cr_assert(text[1] == '[' && text[size - 1] == 'm');
        } else if (str_starts(text, "\r\n")) {
            size = 2;
            width = 0;
        } else {
            cr_assert_geq(code, ' ');
            width += code >= 0x3000 ? 2 : 1;
            cr_assert_lt(width, columns);
        }
        count += *text == counted;
        text += size;
    }
    return count;
}

Test(view, fits_and_leaves_nothing_out)
{
    AUTO_BUF struct buf target = { 0 };

    for (int i = 0; i < 300; i++)
        buf_add_str(&target, "Q\u65e5\033[2J\xff\n /");
    const struct prompt hostile = { .tool = "t\033[8m", .program = "p\r", .verb = "run", .target = target.data };

    for (unsigned columns = 20; columns <= 140; columns += 15) {
        struct view view = { .prompt = &hostile, .columns = columns, .rows = 24, .unicode = true, .armed = true };
        size_t seen = 0;

        for (bool wrapped = false; !wrapped; view.page++) {
            AUTO_BUF struct buf out = { 0 };

            cr_assert_leq(view_draw(&view, &out), view.rows);
            wrapped = view.page && strstr(out.data, "Part 1 of");
            seen += wrapped ? 0 : check_lines(out.data, columns < 80 ? columns : 80, 'Q');
        }
        cr_expect_eq(seen, 300);
    }
}
