#include "holder/rights.h"

#include "policy/reach.h"

enum right_kind {
    RIGHT_READ_ONLY = 'r',
    RIGHT_NO_NETWORK = 'n',
    RIGHT_HOST_LIST = 'l',
    RIGHT_HOST = 'h',         /* An entry of that list. */
    RIGHT_NETWORK_MORE = 'm', /* A credential, or a rule that allows. */
    RIGHT_NETWORK_LESS = 'd', /* A mode or a rule that denies or asks. */
    RIGHT_SOCKET = 's',
    RIGHT_OTHER = 'o',
};

static void add_right(struct buf *out, enum right_kind kind, const char *label, const char *text)
{
    buf_format(out, "%c%s %s%c", kind, label, text, '\0');
}

static void add_rights(struct buf *out, enum right_kind kind, const char *label, const struct strlist *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        add_right(out, kind, label, texts->items[i]);
}

static void describe_network(const struct config *config, struct buf *out)
{
    AUTO(reach_free) struct reach reach = { 0 };

    reach_describe(&config->policy, &reach);
    if (config->policy.no_network)
        add_right(out, RIGHT_NO_NETWORK, "", "");
    if (config->policy.hosts)
        add_right(out, RIGHT_HOST_LIST, "", "");
    add_rights(out, RIGHT_HOST, "", &reach.hosts);
    add_rights(out, RIGHT_NETWORK_MORE, "", &reach.more);
    add_rights(out, RIGHT_NETWORK_LESS, "", &reach.less);
    for (size_t i = 0; i < config->credentials.count; i++)
        add_right(out, RIGHT_NETWORK_MORE, "credential", config->credentials.items[i].name);
    add_rights(out, RIGHT_SOCKET, "", &config->socket_grants);
    if (config->policy.mode == MODE_BYPASS_PERMISSIONS)
        add_right(out, RIGHT_SOCKET, "any", "");
}

void rights_describe(const struct config *config, struct buf *out)
{
    const struct policy *policy = &config->policy;

    if (policy_is_read_only(policy))
        add_right(out, RIGHT_READ_ONLY, "", "");
    describe_network(config, out);
    add_right(out, RIGHT_OTHER, "mode", policy_mode_names[policy->mode]);
    if (policy_lifts_sandbox(policy))
        add_right(out, RIGHT_OTHER, "lifted", "");
    add_rights(out, RIGHT_OTHER, "read", &config->read_grants);
    add_rights(out, RIGHT_OTHER, "write", &config->write_grants);
    add_rights(out, RIGHT_OTHER, "delete", &config->delete_grants);
    /* The value may be a secret. */
    for (size_t i = 0; i < config->env.count; i++) {
        AUTO_FREE char *name = xstrndup(config->env.items[i], strcspn(config->env.items[i], "="));

        add_right(out, RIGHT_OTHER, "variable", name);
    }
}

/* The first line of `kind` after `line`, or from the start if that is NULL. */
static const char *next_of(const struct buf *rights, enum right_kind kind, const char *line)
{
    for (size_t at = line ? (size_t)(line - rights->data) + strlen(line) + 1 : 0; at < rights->length;
         at += strlen(rights->data + at) + 1)
        if (rights->data[at] == (char)kind)
            return rights->data + at;
    return NULL;
}

static bool has_all(const struct buf *whole, const struct buf *part, enum right_kind kind)
{
    for (const char *wanted = NULL; (wanted = next_of(part, kind, wanted));) {
        const char *line = next_of(whole, kind, NULL);

        while (line && !str_eq(line, wanted))
            line = next_of(whole, kind, line);
        if (!line)
            return false;
    }
    return true;
}

bool rights_are_read_only(const struct buf *rights)
{
    return next_of(rights, RIGHT_READ_ONLY, NULL);
}

static bool covers_hosts(const struct buf *ours, const struct buf *theirs)
{
    return !next_of(ours, RIGHT_HOST_LIST, NULL) ||
           (next_of(theirs, RIGHT_HOST_LIST, NULL) && has_all(ours, theirs, RIGHT_HOST));
}

static bool covers_network(const struct buf *ours, const struct buf *theirs)
{
    if (!has_all(ours, theirs, RIGHT_SOCKET))
        return false;
    if (next_of(theirs, RIGHT_NO_NETWORK, NULL))
        return true;
    return !next_of(ours, RIGHT_NO_NETWORK, NULL) && covers_hosts(ours, theirs) &&
           has_all(ours, theirs, RIGHT_NETWORK_MORE) && has_all(theirs, ours, RIGHT_NETWORK_LESS);
}

bool rights_cover(const struct buf *ours, const struct buf *theirs)
{
    return covers_network(ours, theirs) && has_all(ours, theirs, RIGHT_OTHER);
}
