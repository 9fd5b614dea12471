#include "hooks/own_paths.h"

#include <ctype.h>
#include <sys/stat.h>

#include "common/glob.h"
#include "common/path.h"
#include "common/text.h"
#include "hooks/guarded.h"

#define ID_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static char *base_of(const struct owner *owner, const struct own_base *base)
{
    const char *set = base->variable ? getenv(base->variable) : NULL, *in_home = path_below(base->fallback, "~");

    if (set && set[0] == '/')
        return path_clean("/", set);
    if (str_eq(base->fallback, OWN_PROGRAM))
        return owner_link(owner, "exe");
    if (in_home)
        return getenv("HOME") ? path_clean(getenv("HOME"), in_home) : NULL;
    return path_clean(owner->folder, base->fallback);
}

/* `project` stands for {project}. NULL if the path needs a session and there is none. */
static char *fill_in(const char *path, const char *project, const char *session_id)
{
    AUTO_BUF struct buf out = { 0 };

    for (const char *at = path; *at; at = *at == '{' ? strchr(at, '}') + 1 : at + 1) {
        if (*at != '{')
            buf_add_char(&out, *at);
        else if (str_starts(at, "{uid}"))
            buf_format(&out, "%u", getuid());
        else if (str_starts(at, "{project}"))
            buf_add_str(&out, project);
        else if (session_id && session_id[0] && !session_id[strspn(session_id, ID_LETTERS)])
            buf_add_str(&out, session_id);
        else
            return NULL;
    }
    return xstrdup(buf_str(&out));
}

/* Claude Code's name for a project: -home-me-app. */
static char *project_name(const char *folder)
{
    char *name = xstrdup(folder);

    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? *at : '-';
    return name;
}

/* In a temp folder, anyone may have put a link under the name. */
static bool has_no_link(const char *base, const char *below)
{
    AUTO_FREE char *real_base = realpath(base, NULL);
    AUTO_FREE char *path = real_base ? path_clean(real_base, below) : NULL;
    AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;

    return real && str_eq(real, path);
}

void own_paths_add_options(const struct owner *owner, const char *session_id, struct strlist *options)
{
    AUTO_FREE char *project = project_name(owner->folder);

    for (const struct own_path *own = owner->agent->hooks->own_paths; own->base; own++) {
        if (own->access <= OWN_READ_BY_TOOLS)
            continue;
        AUTO_FREE char *base = base_of(owner, own->base);
        AUTO_FREE char *below = fill_in(own->path, project, session_id);
        AUTO_FREE char *path = base && below ? path_clean(base, below) : NULL;

        if (path && access(path, F_OK) == 0 && (own->base->fallback[0] != '/' || has_no_link(base, below)))
            strlist_take(options, xformat("--allow-%s=%s", own->access == OWN_WRITE ? "write" : "read", path));
    }
}

void own_paths_guard_settings(const struct owner *owner, struct config *config)
{
    struct guarding guarding = { .config = config };

    for (const struct coding_agent *agent = coding_agents; agent < coding_agents + coding_agent_count; agent++) {
        for (const struct own_path *own = agent->hooks->own_paths; own->base; own++) {
            AUTO_FREE char *base = own->access == OWN_SETTINGS ? base_of(owner, own->base) : NULL;
            AUTO_FREE char *path = base ? path_join(base, own->path) : NULL;

            if (path)
                guarded_add(&guarding, path, agent == owner->agent);
        }
    }
    link_memo_free(&guarding.links);
}

static bool lies_in(const char *path, const char *base, const char *glob)
{
    const char *below = base ? path_below(path, base) : NULL;
    AUTO_FREE char *inside = xformat("%s/**", glob);

    return below && (glob_match(glob, below, GLOB_PLAIN) || glob_match(inside, below, GLOB_PLAIN));
}

bool own_paths_allow(const struct owner *owner, const char *session_id, const struct own_use *use)
{
    for (const struct own_path *own = owner->agent->hooks->own_paths; own->base; own++) {
        if (own->access < (use->changes ? OWN_WRITE_BY_TOOLS : OWN_READ_BY_TOOLS))
            continue;
        AUTO_FREE char *base = base_of(owner, own->base);
        AUTO_FREE char *glob = fill_in(own->path, "*", session_id);
        AUTO_FREE char *real_base = base ? realpath(base, NULL) : NULL;
        /* Only the user can have put a link in such a folder, as to a skill that is kept elsewhere. */
        bool follows_links = own->access < OWN_WRITE_BY_TOOLS && own->base->fallback[0] == '~';

        if (glob && (lies_in(use->resolved, real_base, glob) || (follows_links && lies_in(use->spelled, base, glob))))
            return true;
    }
    return false;
}
