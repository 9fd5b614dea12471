#include "run/lending.h"

#include <fcntl.h>

#include "common/path.h"
#include "secrets/lent.h"

/* A user name in the URL or in git's settings stands. GitHub and GitLab take any. */
#define GIT_HELPER                                                                                     \
    "!f() { test \"$1\" = get || return 0; user=x-access-token; while read -r line; do case $line in " \
    "username=?*) user=${line#*=};; esac; done; printf 'username=%%s\\npassword=%%s\\n' \"$user\" %s; }; f"

static bool reads_dotenv_whole(struct decider *decider)
{
    static const struct asker looking = { .patience = ASK_NEVER };
    AUTO_FREE char *path = path_join(decider->config->workspace, ".env");
    AUTO_RESOLVED struct resolved file;
    struct action reading;

    if (resolve_path(&looking.caller, AT_FDCWD, path, LOOKUP_LINK, &file) < 0 ||
        decide_describe_file(decider, &(struct file_call){ &looking.caller, FILE_READ, .target = &file.target },
                             &reading) < 0)
        return true;
    struct verdict verdict = decide_action(decider, &looking, &reading);
    return verdict.decision != DECISION_DENY && verdict.route != ROUTE_MASKED;
}

int lending_check(struct decider *decider, struct error *error)
{
    for (size_t i = 0; i < decider->lent->count; i++) {
        const struct lent_secret *secret = &decider->lent->items[i];

        if (secret->is_from_dotenv && reads_dotenv_whole(decider))
            return error_set(error, -EPERM,
                             "cannot lend %s: its value is in .env, which this run can read whole (it is granted, "
                             "committed or a run's own): move the value to the environment",
                             secret->credential->name);
    }
    return 0;
}

static char *git_key_for(const struct host_pattern *host)
{
    struct buf key = { 0 };
    AUTO_FREE char *name = host->name ? xformat("%s%s", host->form == HOST_WILDCARD ? "*" : "", host->name) : NULL;

    buf_add_str(&key, "credential.https://");
    network_add_endpoint(&key, name, &(struct network_action){ .address = host->block, .port = host->port });
    buf_add_str(&key, ".helper");
    return buf_take(&key);
}

static void add_git_setting(struct strlist *into, unsigned long *count, const char *key, const char *value)
{
    strlist_take(into, xformat("GIT_CONFIG_KEY_%lu=%s", *count, key));
    strlist_take(into, xformat("GIT_CONFIG_VALUE_%lu=%s", *count, value));
    ++*count;
}

void lending_variables(const struct lent *lent, const char *git_config_count, struct strlist *into)
{
    unsigned long count = strtoul(git_config_count, NULL, 10);

    /* Backwards: an empty helper drops those before it, and the first credential for a host is the one for git. */
    for (size_t i = lent->count; i-- > 0;) {
        const struct lent_secret *secret = &lent->items[i];
        AUTO_FREE char *helper = xformat(GIT_HELPER, secret->placeholder);

        strlist_take(into, xformat("%s=%s", secret->credential->name, secret->placeholder));
        for (size_t host = 0; host < secret->credential->host_count; host++) {
            AUTO_FREE char *key = git_key_for(&secret->credential->hosts[host]);

            add_git_setting(into, &count, key, "");
            add_git_setting(into, &count, key, helper);
        }
    }
    if (lent->count)
        strlist_take(into, xformat("GIT_CONFIG_COUNT=%lu", count));
}
