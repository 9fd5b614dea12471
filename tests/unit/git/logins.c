#include <criterion/criterion.h>

#include "git/config.h"
#include "secrets/git_logins.h"

static const char *const plain_lines[] = {
    "[core]\n\tbare = false\n",
    "[remote \"o\"]\n\turl = https://h/r\n",
    "[remote \"s\"] url = ssh://git@h/r\n",
    "; a note\n",
    "[credential]\n\thelper = \"!echo password=$TOKEN\"\r\n",
    "[user]\n\temail = me@h\n",
};
static const char *const login_lines[] = {
    "[remote \"o\"]\n\turl = https://me:canary@h/r\n",
    "[remote \"q\"]\r\n\turl = \"https://canary@h/r\" ; quoted\r\n",
    "[remote \"c\"]\n\turl = https://me:can\\\nary@h/r\n",
    "[remote \"e\"]\n\turl = https:/\"/\"canary@h/r\n",
    "[url \"https://canary@h/\"] insteadOf = h:\n",
    "[http]\n\textraHeader = \"X: canary\"\n\textraHeader = Y: canary\n",
    "[http]\n\tproxy = me:canary@p:1\n",
    "[credential]\n\thelper = \"!echo password=canary\"\n",
    "# token = canary\n",
};

Test(logins, are_hidden_at_the_same_length_and_come_back)
{
    for (unsigned seed = 0; seed < 500; seed++) {
        AUTO_BUF struct buf text = { 0 };
        AUTO_BUF struct buf shown = { 0 };
        AUTO_BUF struct buf back = { 0 };
        AUTO_GIT_CONFIG struct git_config config = { 0 };
        struct error why;
        unsigned state = seed;
        bool has_login = false;

        buf_add_str(&text, seed % 3 ? "" : "\xef\xbb\xbf");
        for (int i = 0; i < 5; i++) {
            size_t pick = (size_t)rand_r(&state);
            bool is_login = rand_r(&state) % 4 == 0;

            has_login |= is_login;
            buf_add_str(&text, is_login ? login_lines[pick % ARRAY_LEN(login_lines)]
                                        : plain_lines[pick % ARRAY_LEN(plain_lines)]);
        }
        buf_set_length(&text, text.length - seed % 2);
        cr_assert_eq(git_logins_hide(&text, &shown), has_login, "%s", text.data);
        cr_assert_null(strstr(shown.data, "ary"), "%s", shown.data);
        cr_assert_eq(shown.length, text.length);
        cr_assert_eq(git_config_parse(shown.data, shown.length, &config), 0, "%s", shown.data);
        cr_assert_eq(git_logins_restore(&text, &shown, &back, &why), 0, "%s", why.text);
        cr_assert_str_eq(back.data, text.data);
    }
}

Test(logins, after_a_mistake_are_hidden_too)
{
    AUTO_BUF struct buf text = { 0 };
    AUTO_BUF struct buf shown = { 0 };

    buf_add_str(&text, "[core\n[http]\nextraheader = canary\n");
    cr_assert(git_logins_hide(&text, &shown));
    cr_assert_null(strstr(shown.data, "canary"));
}
