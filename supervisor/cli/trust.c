/* pegg-run trust [--yes | --revoke] */
#include "config/trust.h"

#include <strings.h>
#include <termios.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/start.h"
#include "common/path.h"
#include "common/text.h"
#include "config/files.h"
#include "config/roots.h"
#include "ignore/pins.h"
#include "state/distrust.h"

static const char usage[] =
    "Usage: pegg-run trust [--workspace DIR] [--yes | --revoke]\n"
    "\n"
    "Shows the workspace's " PROJECT_CONFIG " and " PROJECT_SERVERS ", then accepts that exact\n"
    "content, and the ignore files as they stand. Until then they can only tighten.\n";

static const char *const names[] = { PROJECT_CONFIG, PROJECT_SERVERS };

/* What is accepted is what was shown, whatever happens to the files meanwhile. */
struct review {
    struct document documents[ARRAY_LEN(names)];
    bool has_news; /* Some file is not trusted yet. */
};

static void review_free(struct review *review)
{
    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        document_free(&review->documents[i]);
}

static void add_path(struct buf *out, const char *before, const char *path, const char *after)
{
    buf_add_str(out, before);
    text_add_escaped(out, path, strlen(path));
    buf_add_str(out, after);
}

/* Blank lines are left out, so that they cannot push the rest off the screen. */
static void add_content(struct buf *out, const struct buf *bytes)
{
    AUTO_FREE char *copy = xstrdup(bytes->data + text_bom_length(bytes->data, bytes->length));
    size_t number = 1;

    /* A lone CR ends a comment, so what follows it must not be shown as part of one. */
    for (char *at = copy; (at = strpbrk(at, "\t\r"));)
        *at = *at == '\r' && at[1] != '\n' ? '\n' : ' ';
    for (char *rest = copy, *line; (line = strsep(&rest, "\n")); number++) {
        size_t length = strlen(line);

        while (length && line[length - 1] == ' ')
            length--;
        if (!length)
            continue;
        buf_format(out, "%5zu | ", number);
        text_add_escaped(out, line, length);
        buf_add_char(out, '\n');
    }
}

static int review_files(struct config *config, struct review *review, struct buf *out, struct error *error)
{
    static const char *const states[] = {
        [TRUST_NONE] = " (not trusted)\n",
        [TRUST_CHANGED] = " (changed since it was trusted)\n",
        [TRUST_ACCEPTED] = " (already trusted)\n",
    };

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        struct document *document = &review->documents[i];
        AUTO_STRLIST struct strlist loosening = { 0 };

        if (files_review(config, names[i], document, &loosening, error) < 0)
            return -EINVAL;
        if (!document->root)
            continue;
        enum trust trust = trust_check(config, document);
        AUTO_FREE char *keys = strlist_join(&loosening, ", ");

        review->has_news = review->has_news || trust != TRUST_ACCEPTED;
        add_path(out, "", document->path, states[trust]);
        add_content(out, &document->bytes);
        buf_format(out, "Takes effect only with trust: %s\n\n", loosening.count ? keys : "nothing");
    }
    if (!out->length)
        add_path(out, "There is no " PROJECT_CONFIG " or " PROJECT_SERVERS " in ", config->workspace, ".\n");
    return 0;
}

static int confirm(struct error *error)
{
    AUTO_BUF struct buf question = { 0 };
    char answer[64] = "";

    if (!isatty(STDIN_FILENO))
        return error_set(error, -ENOTTY, "nothing was trusted: there is no terminal to ask on (accept with --yes)");
    /* What was typed before the content appeared is no answer to it. */
    tcflush(STDIN_FILENO, TCIFLUSH);
    buf_add_str(&question, "Trust this? [y/N] ");
    if (output_print(&question) != 0 || read(STDIN_FILENO, answer, sizeof(answer) - 1) < 0)
        answer[0] = '\0';
    answer[strcspn(answer, "\r\n")] = '\0';
    if (strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0)
        return 0;
    return error_set(error, -ECANCELED, "nothing was trusted");
}

static int accept_files(const struct config *config, const struct review *review, struct buf *out, struct error *error)
{
    for (size_t i = 0; review->has_news && i < ARRAY_LEN(names); i++) {
        if (!review->documents[i].root)
            continue;
        if (trust_accept(config, &review->documents[i], error) < 0)
            return -EIO;
        buf_format(out, "Trusted %s, until it changes.\n", names[i]);
    }

    int released = pins_release(config);
    if (released < 0)
        return error_set(error, released, "cannot drop the ignore files' earlier patterns: %s", strerror(-released));
    if (released)
        buf_format(out, "Dropped the earlier patterns of %d ignore file%s that runs changed.\n", released,
                   released == 1 ? "" : "s");
    released = distrust_release(config);
    if (released < 0)
        return error_set(error, released, "cannot make markers and build files count: %s", strerror(-released));
    if (released)
        buf_format(out, "Accepted %d marker or build file%s that did not count.\n", released, released == 1 ? "" : "s");
    return 0;
}

static int grant_trust(struct config *config)
{
    AUTO(review_free) struct review review = { 0 };
    AUTO_BUF struct buf shown = { 0 };
    AUTO_BUF struct buf done = { 0 };
    struct error error;

    if (review_files(config, &review, &shown, &error) < 0)
        return output_fail(&error);
    if (output_print(&shown) != 0)
        return EXIT_CANNOT_START;
    if (review.has_news && !config->yes && confirm(&error) < 0) {
        output_fail(&error);
        return EXIT_FAILURE;
    }

    int result = accept_files(config, &review, &done, &error), status = output_print(&done);
    return result < 0 ? output_fail(&error) : status;
}

static int revoke_trust(const struct config *config)
{
    AUTO_BUF struct buf out = { 0 };
    struct error error;

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        AUTO_FREE char *path = path_join(config->workspace, names[i]);
        int result = trust_revoke(config, path, &error);

        if (result < 0)
            return output_fail(&error);
        if (result)
            add_path(&out, "No longer trusted: ", path, "\n");
    }
    if (!out.length)
        add_path(&out, "Nothing was trusted in ", config->workspace, ".\n");
    return output_print(&out);
}

int command_trust(char *const argv[])
{
    AUTO(config_free) struct config config = { 0 };
    struct error error;
    int status;

    if (!start_load(CONFIG_FOR_TRUST, argv, usage, &config, &status))
        return status;
    if (config.command.count || (config.yes && config.revoke)) {
        error_set(&error, -EINVAL, "usage: pegg-run trust [--workspace DIR] [--yes | --revoke]");
        return output_fail(&error);
    }
    return config.revoke ? revoke_trust(&config) : grant_trust(&config);
}
