#include <criterion/criterion.h>

#include "secrets/credentials.h"
#include "secrets/redact.h"
#include "tests/support/scratch.h"

#define R REDACTED
/* Spelled in pieces, so that scanners for leaked keys pass over this file. */
#define FILLER "Ab1Cd2Ef3Gh4Ij5Kl6Mn7Op8Qr9St0Uv1Wx2"
#define PEM(edge)                \
    "-----" edge " RSA PRIVATE " \
    "KEY-----"

static char *redacted(const char *text)
{
    struct buf out = { 0 };

    redact(&out, text, strlen(text));
    return buf_take(&out);
}

Test(redact, takes_secrets_and_leaves_the_rest)
{
    static const char *const rows[][2] = {
        { "GITHUB_TOKEN=abc make", "GITHUB_TOKEN=" R " make" },
        { "mysql --password hunter2 db", "mysql --password " R " db" },
        { "tool '--api-key=abc' x", "tool '--api-key=" R "' x" },
        { "A_SECRET='two words; more' b", "A_SECRET='" R "' b" },
        { "{\"accessToken\": \"a\\\"b\", \"n\": 1}", "{\"accessToken\": \"" R "\", \"n\": 1}" },
        { "{\"password\":12345,\"n\":1}", "{\"password\":" R ",\"n\":1}" },
        { "\"{\\\"token\\\":\\\"a b\\\"}\"", "\"{\\\"token\\\":\\\"" R "\\\"}\"" },
        { "password: hunter2\nuser: me", "password: " R "\nuser: me" },
        { "curl -H 'Authorization: Basic dTpw' x", "curl -H 'Authorization: Basic " R "' x" },
        { "with bearer abcdefgh12.x", "with bearer " R },
        { "curl -u me:hunter2 x", "curl -u me:" R " x" },
        { "https://me:p@ss@a.example:8/x@y", "https://me:" R "@a.example:8/x@y" },
        { "https://a.example/?token=abc&page=2", "https://a.example/?token=" R "&page=2" },
        { "x eyJhbGci.eyJzdWIi.c2ln y", "x " R " y" },
        { "/keys/ghp_" FILLER "/a sk-" FILLER, "/keys/" R "/a " R },
        { "line\\nAKIA"
          "ABCDEFGHIJ123456",
          "line\\n" R },
        { "a " PEM("BEGIN") "\r\nabc\r\n" FILLER "\r\n" PEM("END") " b", "a " R " b" },
        { PEM("BEGIN") "\\nProc-Type: 4,ENCRYPTED\\nDEK-Info: AES-128-CBC,AB\\n\\nabc=\\n" PEM("END"), R },
        { PEM("BEGIN") " " FILLER " ab== " PEM("END"), R },
        { PEM("BEGIN") "\n" FILLER "\nab", R },
    };
    static const char *const harmless[] = {
        "",
        "src/token.c tokenizer=fast max_tokens=5 PWD=/srv --author=me key=1 MONKEY=2",
        "git commit -m 'fix the token parser'",
        "docker run -u 1000:1000 --password-stdin https://a.example:8080/x",
        "examples/sk-learn-notes-and-more/",
        ("-----BEGIN CERTIFICATE-----\n" FILLER),
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *result = redacted(rows[i][0]);

        cr_expect(str_eq(result, rows[i][1]), "%s became %s", rows[i][0], result);
    }
    for (size_t i = 0; i < ARRAY_LEN(harmless); i++) {
        AUTO_FREE char *result = redacted(harmless[i]);

        cr_expect(str_eq(result, harmless[i]), "%s became %s", harmless[i], result);
    }
}

Test(redact, knows_the_names_that_the_environment_loses)
{
    static const char *const names[] = {
        "A_TOKEN",     "PGPASSWORD",    "passWord",      "passwd",     "passphrase",  "secret",      "A_SECRETS",
        "apikey",      "myapi_key",     "A_PASS",        "A_PWD",      "_auth",       "access-key",  "accesskey",
        "secretKey",   "secretkey",     "setcookie",     "credential", "credentials", "private_key", "privatekey",
        "signing_key", "Authorization", "OPENAI_KEY",    "A_KEYS",     "GH_PAT",      "SENTRY_DSN",  "npm_otp",
        "A_JWT",       "A_CREDS",       "SLACK_WEBHOOK",
    };

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        AUTO_FREE char *text = xformat("%s=abc", names[i]), *result = redacted(text);

        cr_expect(str_ends(result, "=" R), "%s", result);
        cr_expect(credential_name(names[i], strlen(names[i])), "%s", names[i]);
    }
}

Test(redact, hides_no_command_from_the_judge)
{
    static const char *const lines[] = {
        "TOKEN=a;MARK",
        "TOKEN= MARK",
        "TOKEN=\"$(MARK)\"",
        "TOKEN=`MARK`",
        "echo 'token=';MARK;echo ''",
        "echo \"token=\"; MARK; echo \"\"",
        "echo token\":\"; MARK; echo \"\"",
        "echo token=\\\"; MARK; echo \\\"",
        "sh -c 'token=a|MARK'",
        "echo x://a:b;MARK;@c",
        "echo x://a:b&MARK&@c",
        "echo --token;MARK",
        "# " PEM("BEGIN") "\nMARK /x\n# " PEM("END"),
    };

    for (size_t i = 0; i < ARRAY_LEN(lines); i++) {
        AUTO_FREE char *result = redacted(lines[i]);

        cr_expect(strstr(result, "MARK"), "%s", result);
    }
}

Test(redact, stays_inside_any_text)
{
    static const char begin[] = PEM("BEGIN"), end[] = PEM("END");
    static const char *const pieces[] = { "token", "=", ":",  "\"",      "'",   "\\",  " ", "-",          "://", "@",
                                          "eyJ",   ".", "\n", "Bearer ", "-u ", begin, end, "DEK-Info: ", "$(",  "x" };
    uint64_t seed = 3;

    for (int round = 0; round < 50000; round++) {
        AUTO_BUF struct buf text = { 0 };
        AUTO_BUF struct buf whole = { 0 };
        AUTO_BUF struct buf part = { 0 };

        for (uint32_t count = 1 + random_below(&seed, 10); count; count--)
            buf_add_str(&text, pieces[random_below(&seed, ARRAY_LEN(pieces))]);
        size_t length = text.length;
        redact(&whole, text.data, length);
        buf_add_str(&text, pieces[random_below(&seed, ARRAY_LEN(pieces))]);
        redact(&part, text.data, length);
        cr_assert_str_eq(whole.data, part.data);
    }
}

/* A quadratic scan of any of these would run for hours. */
Test(redact, takes_linear_time, .timeout = 60)
{
    static const char *const units[] = { "token=\"", "token=\\\"", "a://",          "a:", "eyJa.", "-u ",
                                         "-u a-u",   "token ",     PEM("BEGIN") " " };

    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        AUTO_BUF struct buf text = { 0 };

        while (text.length < 4 << 20)
            buf_add_str(&text, units[i]);
        buf_add_str(&text, "\n; end");
        AUTO_FREE char *result = redacted(text.data);
        cr_expect(str_ends(result, "; end"));
    }
}
