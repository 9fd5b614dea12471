/* pegg-run trace [--json | --suggest] [FILE] */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/start.h"
#include "common/notice.h"
#include "common/path.h"
#include "config/config.h"
#include "ledger/summary.h"

static const char usage[] = "Usage: pegg-run trace [--json | --suggest] [FILE]\n"
                            "\n"
                            "Summarises a ledger: FILE, - for stdin, or the newest that --log wrote.\n"
                            "Exits 1 if lines are missing from it.\n";

/* Names start with the time, so the greatest is the newest. */
static char *find_newest(const struct config *config, struct error *error)
{
    AUTO_FREE char *folder = path_join(config->pegg_home, LEDGER_FOLDER);
    DIR *listing = opendir(folder);
    char newest[NAME_MAX + 1] = "";

    if (!listing && errno != ENOENT) {
        error_set(error, -errno, "cannot list %s: %m", folder);
        return NULL;
    }
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (isdigit((unsigned char)entry->d_name[0]) && str_ends(entry->d_name, LEDGER_SUFFIX) &&
            strcmp(entry->d_name, newest) > 0)
            memcpy(newest, entry->d_name, strlen(entry->d_name) + 1);
    if (listing)
        closedir(listing);
    if (newest[0])
        return path_join(folder, newest);
    error_set(error, -ENOENT, "there is no ledger in %s: run a command with --log, or name a file", folder);
    return NULL;
}

static int read_ledger(const struct config *config, struct summary *ret, struct error *error)
{
    AUTO_FREE char *path = config->command.count ? xstrdup(config->command.items[0]) : NULL;

    if (config->command.count > 1 || (config->json && config->suggest))
        return error_set(error, -EINVAL, "usage: pegg-run trace [--json | --suggest] [FILE]");
    if (!path)
        path = find_newest(config, error);
    if (!path)
        return -ENOENT;
    if (str_eq(path, "-"))
        return summary_read(STDIN_FILENO, "stdin", ret, error);

    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? error_set(error, -errno, "cannot open %s: %m", path) : summary_read(fd, path, ret, error);
}

static int print_summary(const struct config *config, const struct summary *summary)
{
    AUTO_BUF struct buf out = { 0 };
    bool incomplete = summary->missing_lines || summary->damaged_lines;
    uint64_t left_denied = 0;

    if (config->suggest)
        left_denied = summary_print_suggestion(summary, &out);
    else if (config->json)
        summary_print_json(summary, &out);
    else
        summary_print_screen(summary, output_measure_screen(), &out);

    int status = output_print(&out);
    if (left_denied)
        notice("this leaves %" PRIu64 " of %" PRIu64 " denials: %s", left_denied, summary->denials.events,
               summary->denials.unlisted
                   ? "there are too many to list; grant their folder instead"
                   : "critical denies, secrets, deny rules, --no-network and --agent get no suggestion");
    if (incomplete && (config->suggest || config->json))
        notice("the ledger is incomplete: lines are missing or damaged");
    return status ? status : incomplete;
}

int command_trace(char *const argv[])
{
    AUTO(config_free) struct config config = { 0 };
    AUTO(summary_free) struct summary summary = { 0 };
    struct error error;
    int status;

    if (!start_load(CONFIG_FOR_TRACE, argv, usage, &config, &status))
        return status;
    return read_ledger(&config, &summary, &error) < 0 ? output_fail(&error) : print_summary(&config, &summary);
}
