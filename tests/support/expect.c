/* What the expect_ macros of run.h check, and how a run is shown when one fails. */
#include "common/text.h"
#include "tests/support/run.h"

enum {
    SHOWN_BYTES = 4000
};

static void add_lines(struct buf *out, const char *label, const char *text)
{
    const char *start = text;

    while (*text && text - start < SHOWN_BYTES) {
        size_t length = strcspn(text, "\n");

        buf_format(out, "\n  %s| ", label);
        text_add_escaped(out, text, length < SHOWN_BYTES ? length : SHOWN_BYTES);
        text += length + (text[length] == '\n');
    }
    if (*text)
        buf_format(out, "\n  %s: %zu more bytes", label, strlen(text));
}

const char *run_describe(const struct run *run)
{
    struct buf out = { 0 };

    buf_format(&out, "  %.*s\n  ", SHOWN_BYTES, run->line);
    if (run->pidfd >= 0)
        buf_add_str(&out, "still running");
    else
        buf_format(&out, run->signal ? "ended by signal %d" : "exit status %d",
                   run->signal ? run->signal : run->status);
    add_lines(&out, "out", run->out);
    add_lines(&out, "err", run->err);
    return test_keep(buf_take(&out));
}

static const char *quoted(const char *lead, const char *text)
{
    struct buf out = { 0 };

    buf_format(&out, "%s \"", lead);
    text_add_escaped(&out, text, strnlen(text, SHOWN_BYTES));
    buf_add_char(&out, '"');
    return test_keep(buf_take(&out));
}

size_t count_occurrences(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

const char *run_lacks_status(const struct run *run, int status)
{
    return run->status == status ? NULL : test_keep(xformat("exit status %d", status));
}

const char *run_lacks_signal(const struct run *run, int signal)
{
    return run->signal == signal ? NULL : test_keep(xformat("an end by signal %d", signal));
}

const char *run_lacks_text(const struct run *run, enum run_output output, enum run_match match, const char *text)
{
    static const char *const leads[][3] = {
        [RUN_OUT] = { "stdout to be", "stdout to hold", "stdout not to hold" },
        [RUN_ERR] = { "stderr to be", "stderr to hold", "stderr not to hold" },
    };
    const char *actual = output == RUN_OUT ? run->out : run->err;
    const char *wanted = world_expand(run->world, text);
    bool met = match == MATCH_ALL ? str_eq(actual, wanted) : (strstr(actual, wanted) != NULL) == (match == MATCH_PART);

    return met ? NULL : quoted(leads[output][match], wanted);
}

const char *run_lacks_clean_end(const struct run *run, const char *out)
{
    const char *missing = run_lacks_status(run, 0);

    if (!missing)
        missing = run_lacks_text(run, RUN_ERR, MATCH_NONE, "pegg-run: ");
    return missing || !out ? missing : run_lacks_text(run, RUN_OUT, MATCH_ALL, out);
}

const char *run_lacks_denial(const struct run *run, const char *text)
{
    const char *wanted = world_expand(run->world, text);

    for (const char *line = run->err; (line = strstr(line, "pegg-run: permission denied for tool ")); line++) {
        if (memmem(line, strcspn(line, "\n"), wanted, strlen(wanted)))
            return NULL;
    }
    return quoted("a denial line with", wanted);
}

const char *run_lacks_file(const struct run *run, const char *name, const char *text)
{
    const char *actual = world_read(run->world, name);

    if (!text)
        return world_exists(run->world, name) ? quoted("nothing named", name) : NULL;
    text = world_expand(run->world, text);
    if (actual && str_eq(actual, text))
        return NULL;
    return test_keep(
        xformat("%s %s, %s", name, quoted("to hold", text), actual ? quoted("not", actual) : "not to be missing"));
}
