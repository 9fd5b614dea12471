#include <criterion/criterion.h>

#include "secrets/placeholder.h"
#include "tests/unit/secrets/masked.h"

#define M PLACEHOLDER_MARK

/* With room for long placeholders, whose digits are left out here. */
static void expect_copy(const char *text, struct masking masking, const char *copy)
{
    masking.size = 4096;
    AUTO_FREE char *got = xstrdup(masked(text, masking));

    for (char *at = got; (at = strstr(at, M "-0000")); at++)
        memmove(at + strlen(M), at + 32, strlen(at + 32) + 1);
    cr_expect_str_eq(got, copy, "%s\ngave\n%s\nand not\n%s", text, got, copy);
}

static void expect_masked(const char *text, const char *copy)
{
    expect_copy(text, (struct masking){ 0 }, copy);
}

Test(values, settings_are_kept_as_they_are_written)
{
    static const char *const rows[] = {
        "A=",
        "A=\"\"",
        "DEBUG=True",
        "NODE_ENV='development'",
        "export PORT=54321",
        "PGPORT=5432",
        "WORKERS=999",
        "RATE=-0.25",
        "A=./data/app.db",
        "A=config/Settings.v2.json",
        "UPLOAD_DIR=uploads",
        "DATABASE_URL=\"file:./dev.db\"",
        "DATABASE_URL=sqlite:///db.sqlite3",
        "A=redis://127.0.0.1:6379/0",
        "A=http://[::1]:8080/api/v1",
        "HOST=0.0.0.0",
        "VITE_TITLE=Bob's shop",
        "NEXT_PUBLIC_API=https://api.example.test/?v=2",
        "VITE_COLOUR=\"#fff\"",
        "VITE_BANNER=\"two\nlines\"",
        "VITE_JSON=\"{\\\"a\\\":1}\"",
        "PORT=${PORT:-3000}",
        "PORT=3000\nHOST=localhost\nAPI=\"http://${HOST}:$PORT/api\"",
        "CACHE=${HOME}/cache",
        "a.b-c=on",
        "export=1",
        "baseURL=\"\"",
        "ConnectionStrings__Default=\nTF_VAR_k8s_cluster_name=\nS3_HOST=\nbaseUrl=\napiURL=",
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++)
        expect_masked(rows[i], rows[i]);
}

Test(values, anything_else_is_masked)
{
    static const char *const rows[] = {
        "A=hunter2",
        "DB_USER=postgres",
        "PASSWORD=true",
        "API_KEY=",
        "VITE_API_KEY=abc",
        "PIN=1000",
        "SUPPORT_PIN=4821",
        "PORT=65536",
        "A=0.12345",
        "A=/srv/private",
        "A=scott/tiger",
        "A=wJalrXUtnFEMI/K7MDENG/bPxRfiCY",
        "A=./3f9a8c7d6e5b4a39",
        "A=hooks.example.test/services/abc",
        "A=file:./dev.db?key=abc",
        "A=file://host/share",
        "A=hunter2://localhost",
        "A=localhost.example.test",
        "A=pa$sword",
        "A=${hunter}",
        "A=${B:-hunter2}",
        "A=${PASSWORD:-123}",
        "A='${B}'",
        "A=true#comment",
        "A=\"{\"a\":\"b\"}\"",
        "VITE_A=x#comment",
        "VITE_A=x\\",
        "VITE_A=1 B=hunter2",
        "VITE_A=1;B=hunter2",
        "VITE_A=\"x\\\" # comment\"",
        "VITE_A=\"x\nB=hunter2\"",
        "VITE_A=`x # comment`",
        "VITE_A=\"x # y\" z",
        "VITE_A=x'y # z'",
        "VITE_A=x?token=hunter2",
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        AUTO_FREE char *copy = xformat("%.*s=" M, (int)strcspn(rows[i], "="), rows[i]);

        expect_masked(rows[i], copy);
    }
}

Test(values, a_placeholder_keeps_a_known_prefix_or_the_shape_of_a_url)
{
    expect_masked("A=sk-ant-0123456789abcdefghij", "A=sk-ant-" M);
    expect_masked("A=sk-1", "A=" M);
    expect_masked("A=postgres://me:p@ss@localhost:5432/shop?ssl=1", "A=postgres://user:" M "@" M ".invalid/0");
    expect_masked("A=http://localhost:1@example.test", "A=http://user:" M "@" M ".invalid");
    expect_masked("A=http://localhost/?code=1", "A=http://" M ".invalid/0");
    expect_masked("A=http://localhost/hook/Zx81Kq0PwL", "A=http://" M ".invalid/0");
    expect_masked("VITE_A=https://me:word@example.test", "VITE_A=https://user:" M "@" M ".invalid");
    expect_masked("A=hunter2\nB=${A}", "A=" M "\nB=${A}");
}

Test(syntax, a_file_as_people_save_it_reads_like_a_clean_one)
{
    expect_masked("\xef\xbb\xbf# note\r\n\r\n  export\tA = on # note\r\nVITE_B='x\r\ny'#note\r\nC= # note",
                  "export A=on\nVITE_B='x\ny'\nC=");
    expect_masked("A=\"-----BEGIN X-----\nB=1\n# \\\"\n-----END X-----\" # it's\nC=2", "A=" M "\nC=2");
    expect_masked("A='C:\\dir\\'\nB=1", "A=" M "\nB=1");
    expect_masked("A=a(b$c&d*\"\nB=1", "A=" M "\nB=1");
    expect_masked("A=$(date +%s) # it's\nB='1'", "A=" M "\nB='1'");
    expect_masked("", "");
}

Test(syntax, a_file_whose_values_may_end_elsewhere_is_refused)
{
    static const struct {
        const char *text, *mistake;
    } rows[] = {
        { "A=1\nhunter2\n", "line 2 is not NAME=VALUE" },
        { "A: 1", "line 1 is not NAME=VALUE" },
        { "A=abcd\nefgh==\n", "line 2 is not NAME=VALUE" },
        { "A=abcd\ndGhlIGVuZA9vZiBpdA=\n", "line 2 looks like a key with no name" },
        { "MZXW6YTBOI======\n", "line 1 is not NAME=VALUE" },
        { "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PX=\n", "line 1 looks like a key" },
        { "A=\"abc\nB=1\n", "line 1 has a quote" },
        { "A=\"abc\nB=\"1\"\n", "line 1 has a quote" },
        { "A=\"a\\\"b\nB=1\n", "line 1 has a quote" },
        { "A=it's\nB=1\nC=it's", "line 1 has a value that the shell" },
        { "A=x\\\nB=1", "line 1 has a value that the shell" },
        { "A=$(x\nB=1\nC=)", "line 1 has a value that the shell" },
        { "A=(x\nB=1\nC=)", "line 1 has a value that the shell" },
        { "A=${x:-\nB=1\nC=}", "line 1 has a value that the shell" },
        { "A=\"`\"\nB=1\nC=`", "line 1 has a value that the shell" },
        { "A='x\\''\nB=1\n#'", "line 1 has a value that the shell" },
        { "A=1\n# note\rB=2", "line 2 ends in a CR" },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        const char *got = masked(rows[i].text, (struct masking){ 0 });

        cr_expect(str_starts(got, rows[i].mistake), "%s\ngave\n%s", rows[i].text, got);
    }
}

Test(size, placeholders_shrink_to_fit_and_else_come_last)
{
    const char *text = "A=x\nAPP_SECRET=y\nB=x\nC=${B}\nPORT=80\n";

    cr_expect_eq(strcspn(masked(text, (struct masking){ .size = 200 }), "\n"), strlen("A=") + 32);
    cr_expect(str_starts(masked(text, (struct masking){ .size = 90 }), "A=" M "\nAPP_SECRET=" M "-0"));
    cr_expect(strstr(masked(text, (struct masking){ .size = 70 }), "\nAPP_SECRET=" M "-0"));
    cr_expect(str_starts(masked(text, (struct masking){ .size = strlen(text) }), "B=" M "\nC=${B}\nPORT=80\n"));
    expect_masked("A=x\nA=1", "A=" M "\nA=1");
    cr_expect(str_ends(masked("A=x\nA=1", (struct masking){ .size = 7 }), "A=" M "\nA=1"));
}

Test(size, no_variable_is_cut_where_the_file_ends)
{
    for (size_t size = 1; size < 70; size++) {
        const char *copy = masked("A=x\nB=${A}\nPORT=3000\nC=redis://h\n", (struct masking){ .size = size });

        cr_expect(strstr(copy, "\nPORT=3000\n"));
        cr_expect(size >= strlen(copy) || copy[size] == '\n' || copy[size - 1] == '\n', "%zu: %s", size, copy);
    }
}

Test(exceptions, a_name_can_be_given_whole_but_a_lent_value_cannot)
{
    AUTO_STRLIST struct strlist whole = { 0 };
    struct credential credential = { .name = (char[]){ "TOKEN" } };
    struct lent_secret secret = { &credential, "hunter2hunter2", .placeholder = (char[]){ "lent" } };
    const char *copy = "A_KEY='x y'\nB_KEY=" M "\nTOKEN=lent\nGH_TOKEN=lent\nC=lent\nVITE_D=" M;

    strlist_add(&whole, "A_KEY");
    strlist_add(&whole, "B_KEY=1");
    strlist_add(&whole, "C");
    expect_copy("A_KEY='x y' # note\nB_KEY=z\nTOKEN=old\nGH_TOKEN=${TOKEN}\nC=hunter2hunter2\nVITE_D=-hunter2hunter2-",
                (struct masking){ .whole = &whole, .lent = &(struct lent){ &secret, 1 } }, copy);
}
