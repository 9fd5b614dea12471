#include "protect/harmless_keys.h"

#include <ctype.h>

static const char *const schemes[] = {
    "https://", "http://", "ssh://", "git://", "file://", "git+ssh://", "ssh+git://"
};
static const char *const strategies[] = { "ort", "recursive", "resolve", "octopus", "ours", "subtree" };
static const char *const update_modes[] = { "checkout", "rebase", "merge", "none" };
static const char *const falsehoods[] = { "false", "no", "off", "0" };
static const char *const formats[] = { "sha1", "sha256", "files", "reftable" };

bool git_strategy_is_built_in(const char *name)
{
    return STR_IN(name, strategies);
}

/* NAME::ADDRESS and an unknown scheme both run git-remote-NAME, and a leading dash would be an option to ssh. */
static bool is_plain_url(const char *value)
{
    const char *rest = value;

    while (isascii(*rest) && (isalnum(*rest) || (*rest && strchr("+-.", *rest))))
        rest++;
    if (value[0] == '-' || str_starts(rest, "::") || strpbrk(value, "\n\r"))
        return false;
    if (!str_starts(rest, "://"))
        return true;

    AUTO_FREE char *scheme = xstrndup(value, (size_t)(rest - value) + strlen("://"));
    return STR_IN(scheme, schemes) && value[strlen(scheme)] != '-';
}

static bool is_update_mode(const char *value)
{
    return STR_IN(value, update_modes);
}

static bool is_false(const char *value)
{
    return STR_IN(value, falsehoods);
}

static bool is_format(const char *value)
{
    return STR_IN(value, formats);
}

/* A section that ends in a dot takes a subsection. Keys are set apart by spaces, and "*" is any. */
static const struct {
    const char *section;
    const char *keys;
    bool (*accepts)(const char *value); /* NULL: any value. */
} harmless[] = {
    { "core", "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks", NULL },
    { "core", "autocrlf eol safecrlf longpaths quotepath abbrev whitespace compression sharedrepository", NULL },
    { "core", "sparsecheckout sparsecheckoutcone splitindex untrackedcache commitgraph preloadindex", NULL },
    { "core", "fsmonitor", is_false },
    { "extensions", "worktreeconfig relativeworktrees", NULL },
    { "extensions", "objectformat refstorage", is_format },
    { "extensions", "partialclone", is_plain_url },
    { "remote", "pushdefault", is_plain_url },
    { "remote.", "url pushurl", is_plain_url },
    { "remote.", "fetch push mirror tagopt prune prunetags promisor partialclonefilter gh-resolved", NULL },
    { "branch", "autosetupmerge autosetuprebase sort", NULL },
    { "branch.", "remote pushremote", is_plain_url },
    { "branch.", "merge rebase description gh-merge-base vscode-merge-base", NULL },
    { "submodule", "active recurse fetchjobs", NULL },
    { "submodule.", "url", is_plain_url },
    { "submodule.", "update", is_update_mode },
    { "submodule.", "active branch ignore shallow fetchrecursesubmodules", NULL },
    { "user", "name email useconfigonly", NULL },
    { "author", "name email", NULL },
    { "committer", "name email", NULL },
    { "advice", "*", NULL },
    { "color", "*", NULL },
    { "color.", "*", NULL },
    { "commit", "gpgsign", is_false },
    { "commit", "verbose cleanup", NULL },
    { "tag", "gpgsign", is_false },
    { "diff", "algorithm renames renamelimit colormoved mnemonicprefix noprefix", NULL },
    { "fetch", "prune prunetags", NULL },
    { "gc", "auto autodetach", NULL },
    { "feature", "manyfiles", NULL },
    { "index", "version sparse threads", NULL },
    { "init", "defaultbranch", NULL },
    { "lfs", "repositoryformatversion", NULL },
    { "lfs.", "access locksverify", NULL },
    { "log", "date decorate follow excludedecoration", NULL },
    { "maintenance", "auto", NULL },
    { "merge", "ff conflictstyle renames renamelimit autostash", NULL },
    { "pull", "ff rebase", NULL },
    { "push", "default autosetupremote followtags", NULL },
    { "rebase", "autostash autosquash updaterefs", NULL },
    { "receive", "denynonfastforwards denydeletes", NULL },
    { "rerere", "enabled autoupdate", NULL },
    { "status", "short branch showuntrackedfiles", NULL },
    /* The options of a cherry-pick or a revert that is under way. */
    { "options", "no-commit edit signoff record-origin allow-ff mainline strategy-option allow-rerere-auto", NULL },
    { "options", "allow-empty allow-empty-message keep-redundant-commits drop-redundant-commits", NULL },
    { "options", "default-msg-cleanup", NULL },
    { "options", "strategy", git_strategy_is_built_in },
};

static bool lists_key(const char *keys, const char *key)
{
    size_t length = strlen(key);

    for (const char *at = keys; (at = strstr(at, key)); at++) {
        if ((at == keys || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    }
    return str_eq(keys, "*");
}

bool git_setting_is_harmless(const struct git_setting *setting)
{
    const char *first_dot = strchr(setting->name, '.'), *last_dot = strrchr(setting->name, '.');
    if (!first_dot || !last_dot || !last_dot[1])
        return false;

    AUTO_FREE char *section = xstrndup(setting->name, (size_t)(first_dot - setting->name) + (first_dot != last_dot));
    for (size_t i = 0; i < ARRAY_LEN(harmless); i++) {
        if (str_eq(section, harmless[i].section) && lists_key(harmless[i].keys, last_dot + 1))
            return !harmless[i].accepts || (setting->value && harmless[i].accepts(setting->value));
    }
    return false;
}
