/*
 * Scratch folders that tools make in the home folder, with no setting to send them elsewhere. They hold programs, and
 * Landlock cannot let those run without opening the whole home. So each is made in the temp folder, and linked to.
 */
#include "common/path.h"
#include "places/places_map.h"
#include "places/sweeper.h"
#include "proc/outside.h"

/* How the names start; the rest is numbers. Nothing may come back for one after its tool has ended. */
static const char *const scratch_prefixes[] = {
    ".node-spawn-wrap-", /* nyc 10 and earlier. */
};

enum {
    LINK_LIMIT = 64, /* In one run. */
};

struct scratch_link {
    const struct target *name;
    const char *folder;
};

/* A free choice could end in what a shell or an editor loads by a pattern, and the run decides what the link shows. */
static bool is_numbers(const char *text)
{
    return !text[strspn(text, "0123456789abcdef-")];
}

static bool is_scratch_name(const char *name)
{
    for (size_t i = 0; name && i < ARRAY_LEN(scratch_prefixes); i++)
        if (str_starts(name, scratch_prefixes[i]))
            return is_numbers(name + strlen(scratch_prefixes[i]));
    return false;
}

char *places_scratch_for(const struct places *places, const struct target *target)
{
    const struct config *config = places->config;
    const char *name = path_below(target->path, config->home);

    if (!is_scratch_name(name) || target_exists(target) || config->policy.mode == MODE_PLAN ||
        policy_lifts_sandbox(&config->policy) || regions_writable(places, target->path))
        return NULL;
    return path_join(places->temp, name);
}

static int make_link(void *context)
{
    const struct scratch_link *link = context;

    return or_errno(symlinkat(link->folder, link->name->parent, path_base(link->name->path)));
}

int places_link_scratch(struct places *places, const struct target *name, const char *folder)
{
    if (places->scratch_links++ >= LINK_LIMIT)
        return -EDQUOT;
    sweeper_expect(name->path);
    int result = outside_call(make_link, &(struct scratch_link){ name, folder });

    if (result == 0)
        shared_temp_keep(places->shared_temp, name->path);
    else
        sweeper_forget(name->path);
    return result;
}
