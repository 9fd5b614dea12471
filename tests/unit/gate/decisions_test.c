#include <criterion/criterion.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/path.h"
#include "gate/decisions.h"
#include "tests/support/scratch.h"
#include "tests/support/world.h"

static struct error error;

static int put(const char *home, enum decision_list list, int number)
{
    AUTO_FREE char *hash = xformat("%064d", number);

    return decisions_put(home, &(struct decision_entry){ .list = list, .tool = "bash", .hash = hash }, &error);
}

static const char *content(const char *home)
{
    AUTO_FREE char *path = decisions_path(home);
    struct buf text = { 0 };

    cr_assert_eq(file_read_at(AT_FDCWD, path, 0, SIZE_MAX, &text), 0);
    return test_keep(buf_take(&text));
}

static int count(const char *home, enum decision_list list)
{
    AUTO(decisions_free) struct decisions decisions = { 0 };
    int found = 0;

    cr_assert_eq(decisions_load(home, &decisions, &error), 0, "%s", error.text);
    for (struct json_cursor entry = { 0 }; json_next(decisions.lists[list], &entry);)
        found++;
    return found;
}

Test(decisions, what_pegg_wrote_keeps_its_bytes_and_the_file_is_private)
{
    const char *home = scratch_folder();
    struct stat st;

    scratch_write(home, "permissions.json",
                  "\xef\xbb\xbf{\"future\":[12345678901234567890,\"\\u0000\"],\r\n\"rejected\":null,"
                  "\"allowed\":{\"read:ab\":{\"tool_name\":\"read\",\"args_hash\":\"ab\",\"extra\":1.0}}}");
    cr_assert_eq(put(home, DECISIONS_REJECTED, 1), 0, "%s", error.text);
    cr_expect(strstr(content(home), "\"future\": [12345678901234567890,\"\\u0000\"]"));
    cr_expect(strstr(content(home), "\"read:ab\": {\"tool_name\":\"read\",\"args_hash\":\"ab\",\"extra\":1.0}"));
    cr_expect(count(home, DECISIONS_ALLOWED) == 1 && count(home, DECISIONS_REJECTED) == 1);
    cr_assert_eq(stat(test_keep(decisions_path(home)), &st), 0);
    cr_expect_eq(st.st_mode & 0777, 0600);

    cr_expect_eq(decisions_drop(home, NULL, &error), 2);
    cr_expect(strstr(content(home), "\"future\"") && !strstr(content(home), "read:ab"));
}

Test(decisions, a_key_is_in_one_list_once)
{
    const char *home = test_keep(path_join(scratch_folder(), "not/yet"));

    cr_assert(put(home, DECISIONS_REJECTED, 1) == 0 && put(home, DECISIONS_ALLOWED, 1) == 0 &&
              put(home, DECISIONS_ALLOWED, 1) == 0);
    cr_expect(count(home, DECISIONS_ALLOWED) == 1 && count(home, DECISIONS_REJECTED) == 0);
}

Test(decisions, a_link_stays_a_link)
{
    const char *home = scratch_folder(), *dotfiles = scratch_folder();

    scratch_write(dotfiles, "permissions.json", "");
    cr_assert_eq(symlink(test_keep(decisions_path(dotfiles)), test_keep(decisions_path(home))), 0);
    cr_assert_eq(put(home, DECISIONS_ALLOWED, 1), 0, "%s", error.text);
    cr_expect_eq(count(dotfiles, DECISIONS_ALLOWED), 1);
}

Test(decisions, a_corrupt_file_is_named_and_left_alone)
{
    static const char *const rows[] = {
        "{\"allowed\":{\"bash:a\":{", "[]", "{\"allowed\":[]}", "{\"rejected\":{},\"rejected\":{}}", "junk",
    };
    const char *home = scratch_folder();

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        scratch_write(home, "permissions.json", rows[i]);
        cr_expect_eq(put(home, DECISIONS_ALLOWED, 1), -EINVAL, "%s", rows[i]);
        cr_expect(strstr(error.text, "permissions.json"), "%s", error.text);
        cr_expect_eq(decisions_drop(home, NULL, &error), -EINVAL);
        cr_expect_str_eq(content(home), rows[i]);
    }
}

Test(decisions, fifty_writers_at_once_lose_nothing)
{
    const char *home = scratch_folder();
    int start[2], status;

    cr_assert_eq(pipe(start), 0);
    for (int i = 0; i < 50; i++) {
        if (fork() == 0) {
            char byte;

            close(start[1]);
            _exit(read(start[0], &byte, 1) != 0 || put(home, DECISIONS_ALLOWED, i) < 0 ||
                  put(home, DECISIONS_REJECTED, 100 + i) < 0);
        }
    }
    close(start[1]);
    while (wait(&status) > 0)
        cr_expect_eq(status, 0);
    cr_expect(count(home, DECISIONS_ALLOWED) == 50 && count(home, DECISIONS_REJECTED) == 50);
}

/* The file size limit kills the writer at a chosen byte, with the lock held. */
Test(decisions, a_writer_killed_in_mid_write_changes_nothing)
{
    const char *home = scratch_folder();

    cr_assert(put(home, DECISIONS_ALLOWED, 1) == 0 && put(home, DECISIONS_REJECTED, 2) == 0);
    const char *before = content(home);
    for (rlim_t limit = 1; limit < strlen(before); limit += 97) {
        int status;

        if (fork() == 0) {
            signal(SIGXFSZ, SIG_DFL);
            setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit, limit });
            _exit(put(home, DECISIONS_ALLOWED, 3) < 0);
        }
        cr_assert(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);
        cr_expect_str_eq(content(home), before);
    }
    cr_expect_eq(put(home, DECISIONS_ALLOWED, 3), 0);
    cr_expect_eq(count(home, DECISIONS_ALLOWED), 2);
}

Test(decisions, a_write_clears_what_killed_writers_left_but_not_what_live_ones_hold)
{
    const char *home = scratch_folder();
    AUTO_FREE char *stale = path_join(home, FILE_NEW_PREFIX "stale");
    AUTO_FREE char *fresh = path_join(home, FILE_NEW_PREFIX "fresh");
    AUTO_FREE char *other = path_join(home, "pegg.json");
    const struct timespec long_ago[2] = { { .tv_sec = 1 }, { .tv_sec = 1 } };

    scratch_write(home, path_base(stale), "{");
    scratch_write(home, path_base(fresh), "{");
    scratch_write(home, path_base(other), "{}");
    cr_assert(utimensat(AT_FDCWD, stale, long_ago, 0) == 0 && utimensat(AT_FDCWD, other, long_ago, 0) == 0);
    cr_assert_eq(put(home, DECISIONS_ALLOWED, 1), 0);
    cr_expect(access(stale, F_OK) < 0 && access(fresh, F_OK) == 0 && access(other, F_OK) == 0);
}
