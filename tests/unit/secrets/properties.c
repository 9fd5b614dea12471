/* Random files whose values and comments are made of bytes that no name, kept value or placeholder has. */
#include <criterion/criterion.h>

#include "tests/unit/secrets/masked.h"

#define SECRET_BYTES "QXZ"
#define PICK(seed, table) (table)[(size_t)rand_r(seed) % ARRAY_LEN(table)]

/* What follows a line end looks like a variable that would be kept. */
static const char *const pieces[] = {
    "Q", "XZ", "Q", " ", "#", " #", "=", "$Q", "${X:-Z}", "/", "://", "@", "\\\\", "\\n", "\nVITE_Q=X", "\nZ=1", "\n#Q",
};
static const char *const noise[] = { "\"", "'", "`", "\\", "\\\"", "\\'", "$(", ")", "${", "}", ";", " Z=Q" };
static const char *const names[] = { "a", "db_url", "token", "VITE_KEY", "export port" };
static const char *const quotes[] = { "", "\"", "'" };
static const char *const ends[] = { "\n", "\r\n", " # Q's X=\"Z\n", "\n\n  #Z=1\n" };

/* With `filler`, each secret byte is that one. Noise stays within its line, where it cannot end a value early. */
static void add_value(unsigned *seed, char filler, struct buf *out)
{
    const char *quote = PICK(seed, quotes);
    bool is_noisy = rand_r(seed) % 8 == 0;
    size_t start = out->length;

    buf_format(out, "%sQ", quote);
    for (int left = rand_r(seed) % 6; left > 0; left--) {
        const char *piece = is_noisy && rand_r(seed) % 2 ? PICK(seed, noise) : PICK(seed, pieces);

        buf_add_str(out, piece[0] == '\n' && (!quote[0] || is_noisy) ? "Z" : piece);
    }
    buf_add_str(out, quote);
    for (char *at = out->data + start; filler && *at; at++)
        if (strchr(SECRET_BYTES, *at))
            *at = filler;
}

static size_t add_file(unsigned seed, char filler, struct buf *out)
{
    size_t count = 1 + (size_t)rand_r(&seed) % 5;

    buf_add_str(out, rand_r(&seed) % 4 ? "" : "\xef\xbb\xbf");
    for (size_t i = 0; i < count; i++) {
        buf_format(out, "%s%zu=", PICK(&seed, names), i);
        add_value(&seed, filler, out);
        buf_add_str(out, PICK(&seed, ends));
    }
    return count;
}

Test(properties, no_part_of_a_masked_value_or_of_a_comment_comes_out)
{
    size_t whole = 0, refused = 0;

    for (unsigned seed = 1; seed <= 20000; seed++) {
        AUTO_BUF struct buf file = { 0 }, twin = { 0 };
        size_t count = add_file(seed, 0, &file);
        AUTO_FREE char *copy = xstrdup(masked(file.data, (struct masking){ .size = file.length }));

        if (str_starts(copy, "line ")) {
            refused++;
            continue;
        }
        /* Stray quotes may join two values, and then the later one's lines are variables to every loader. */
        for (const char *at = copy; (at = strchr(at, '=')); at++)
            count--;
        whole += count == 0;
        add_file(seed, 'X', &twin);
        if (strpbrk(copy, SECRET_BYTES) || !str_eq(copy, masked(twin.data, (struct masking){ .size = file.length })))
            cr_assert_fail("seed %u:\n%s\ngave\n%s", seed, file.data, copy);
    }
    cr_expect(whole > 10000 && refused > 100, "%zu files kept all their variables, %zu were refused", whole, refused);
}

/* As `openssl rand -base64 32 >>.env` leaves it, or in the alphabet of Fernet's keys. */
Test(properties, a_key_on_a_line_of_its_own_does_not_come_out_as_a_name)
{
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

    for (unsigned seed = 1, round = 0; round < 5000; round++) {
        AUTO_BUF struct buf file = { 0 };

        buf_add_str(&file, "SECRET_KEY=\n");
        for (int i = 0; i < 43; i++)
            buf_add_char(&file, letters[(size_t)rand_r(&seed) % (round % 2 ? 62 : 64)]);
        buf_add_str(&file, "=\n");
        if (!str_starts(masked(file.data, (struct masking){ 0 }), "line 2 "))
            cr_assert_fail("%s", file.data);
    }
}
