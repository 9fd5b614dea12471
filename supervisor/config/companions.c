#include "config/companions.h"

#include <sys/stat.h>

#include "common/path.h"

static const char *const journal_suffixes[] = { "-journal", "-shm", "-wal" };
static const char *const passing_endings[] = { ".backup", ".bak",  ".lck", ".lock", ".new", ".old",
                                               ".orig",   ".part", ".swp", ".temp", ".tmp" };

/* A name that does not exist yet may become a file. */
static bool is_file(const char *path, bool if_missing)
{
    struct stat st;

    return lstat(path, &st) == 0 ? S_ISREG(st.st_mode) : if_missing && errno == ENOENT;
}

static void grant_journals(const char *file, bool may_be_new, struct strlist *grants)
{
    for (size_t i = 0; i < ARRAY_LEN(journal_suffixes); i++) {
        AUTO_FREE char *journal = xformat("%s%s", file, journal_suffixes[i]);

        if (is_file(journal, may_be_new))
            strlist_add(grants, journal);
    }
}

void companions_grant(struct config *config)
{
    for (size_t i = 0, count = config->read_grants.count; i < count; i++)
        if (is_file(config->read_grants.items[i], false))
            grant_journals(config->read_grants.items[i], false, &config->read_grants);
    for (size_t i = 0; i < config->write_grants.count; i++)
        if (is_file(config->write_grants.items[i], true))
            strlist_add(&config->file_grants, config->write_grants.items[i]);
    for (size_t i = 0; i < config->file_grants.count; i++)
        grant_journals(config->file_grants.items[i], true, &config->write_grants);
}

bool companion_is_journal(const struct config *config, const char *path)
{
    for (size_t i = 0; i < config->file_grants.count; i++) {
        const char *file = config->file_grants.items[i];

        if (str_starts(path, file) && STR_IN(path + strlen(file), journal_suffixes))
            return true;
    }
    return false;
}

bool companion_ending_is_passing(const char *ending)
{
    size_t length = strlen(ending + 1), random = strlen("XXXXXX");

    return STR_IN(ending, passing_endings) || (length && strspn(ending + 1, "0123456789") == length) ||
           length == random || (length > random && strspn(ending + 1, "abcdefghijklmnopqrstuvwxyz") < length);
}

enum companion companion_of_grant(const struct config *config, const char *path)
{
    for (size_t i = 0; i < config->file_grants.count; i++) {
        const char *file = config->file_grants.items[i], *suffix = str_starts(path, file) ? path + strlen(file) : "";

        if (suffix[0] == '.' && suffix[1] && !strchr(suffix, '/'))
            return companion_ending_is_passing(strrchr(suffix, '.')) ? COMPANION_PASSING : COMPANION_OTHER;
    }
    return COMPANION_NOT;
}
