#include "policy/path_pattern.h"

#include "common/buf.h"
#include "common/glob.h"
#include "common/path.h"

/* Steps over one character, escape or [class]. */
static const char *step(const char *at)
{
    if (at[0] == '\\' && at[1])
        return at + 2;
    if (at[0] != '[')
        return at + 1;
    const char *end = at + 1 + (at[1] == '!' || at[1] == '^');

    for (bool first = true; *end && (first || *end != ']'); first = false) {
        const char *name_end = str_starts(end, "[:") ? strchr(end + 2, ']') : NULL;

        if (name_end && name_end > end + 2 && name_end[-1] == ':')
            end = name_end + 1;
        else
            end += end[0] == '\\' && end[1] ? 2 : 1;
    }
    return *end ? end + 1 : at + 1;
}

/* The first of `stops` outside any braces that open on the way, or the end of the text. */
static const char *find_outside_braces(const char *at, const char *stops)
{
    for (size_t depth = 0; *at && (depth || !strchr(stops, *at)); at = step(at)) {
        if (*at == '{')
            depth++;
        else if (*at == '}' && depth)
            depth--;
    }
    return at;
}

/* What is wrong with a pattern that could only ever match nothing, and so would leave a deny rule without effect. */
static const char *find_mistake(const char *text)
{
    size_t depth = 0;

    for (const char *at = text; *at; at = step(at)) {
        if (step(at) == at + 1 && *at == '[')
            return "a [ is never closed; write \\[ for the character itself";
        if (step(at) == at + 1 && *at == '\\')
            return "it ends in a lone backslash";
        if (*at == '{' && ++depth > PATH_PATTERN_DEPTH_LIMIT)
            return "its braces are nested too deeply";
        if (*at == '}' && depth)
            depth--;
    }
    return depth ? "a { is never closed; write \\{ for the character itself" : NULL;
}

/* Adds a glob that has no braces left, spelled as resolved paths are. */
static int add_glob(struct path_pattern *pattern, const char *text, struct error *error)
{
    bool in_home = str_eq(text, "~") || str_starts(text, "~/");
    AUTO_FREE char *copy = xstrdup(text + in_home);
    AUTO_BUF struct buf glob = { 0 };
    char *rest = NULL;

    buf_add_str(&glob, in_home ? "~/" : text[0] == '/' ? "/" : "./");
    for (char *name = strtok_r(copy, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        if (str_eq(name, ".."))
            return error_set(error, -EINVAL, "a resolved path never holds \"..\"; start the pattern with / or ~/");
        if (!str_eq(name, "."))
            buf_format(&glob, "%s%s", str_ends(glob.data, "/") ? "" : "/", name);
    }
    strlist_add(&pattern->globs, glob.data);
    if (str_ends(text, "/"))
        strlist_take(&pattern->globs, path_join(glob.data, "**"));
    return 0;
}

/* The first pair of braces with a comma in it; other braces are plain text, as in a shell. */
static const char *find_choice(const char *text)
{
    for (const char *at = text; *at; at = step(at))
        if (*at == '{' && *find_outside_braces(at + 1, ",}") == ',')
            return at;
    return NULL;
}

int pattern_expand_braces(const char *text, struct strlist *into, struct error *error)
{
    AUTO_STRLIST struct strlist queue = { 0 };
    size_t results = 1;

    if (strlen(text) > PATH_PATTERN_LENGTH_LIMIT)
        return error_set(error, -EINVAL, "it is longer than %d bytes", PATH_PATTERN_LENGTH_LIMIT);
    const char *mistake = find_mistake(text);

    if (mistake)
        return error_set(error, -EINVAL, "%s", mistake);
    strlist_add(&queue, text);
    for (size_t i = 0; i < queue.count; i++) {
        const char *glob = queue.items[i], *open = find_choice(glob);

        if (!open) {
            if (glob[0])
                strlist_add(into, glob);
            continue;
        }
        const char *close = find_outside_braces(open + 1, "}");

        for (const char *start = open + 1, *end; start <= close; start = end + 1) {
            end = find_outside_braces(start, ",}");
            if (end != close && ++results > PATH_PATTERN_GLOB_LIMIT)
                return error_set(error, -EINVAL, "its braces expand to more than %d patterns", PATH_PATTERN_GLOB_LIMIT);
            strlist_take(&queue, xformat("%.*s%.*s%s", (int)(open - glob), glob, (int)(end - start), start,
                                         *close ? close + 1 : close));
        }
    }
    return 0;
}

int path_pattern_extend(struct path_pattern *pattern, const char *text, struct error *error)
{
    AUTO_STRLIST struct strlist choices = { 0 };

    if (pattern_expand_braces(text, &choices, error) < 0)
        return -EINVAL;
    for (size_t i = 0; i < choices.count; i++)
        if (add_glob(pattern, choices.items[i], error) < 0)
            return -EINVAL;
    return choices.count ? 0 : error_set(error, -EINVAL, "it is empty; expected a glob such as src/**");
}

int path_pattern_parse(const char *text, struct path_pattern *ret, struct error *error)
{
    *ret = (struct path_pattern){ .negated = text[0] == '!' };
    return path_pattern_extend(ret, text + ret->negated, error);
}

void path_pattern_free(struct path_pattern *pattern)
{
    strlist_free(&pattern->globs);
}

static const char *without_root(const char *glob)
{
    return strchr(glob, '/') + 1;
}

static bool glob_hits(const char *glob, struct path_roots roots, const char *path)
{
    const char *root = glob[0] == '/' ? "/" : glob[0] == '~' ? roots.home : roots.workspace;
    const char *below = root ? path_below(path, root) : NULL;

    if (!below)
        return false;
    glob = without_root(glob);
    /* The root has no name for a `*` to match. */
    return below[0] ? glob_match(glob, below, GLOB_PLAIN) : !glob[0] || str_eq(glob, "**");
}

bool path_pattern_matches(const struct path_pattern *pattern, struct path_roots roots, const char *path,
                          bool absolute_only)
{
    if (absolute_only && pattern->negated)
        return false;
    for (size_t i = 0; i < pattern->globs.count; i++) {
        const char *glob = pattern->globs.items[i];

        if (!(absolute_only && glob[0] == '.') && glob_hits(glob, roots, path))
            return !pattern->negated;
    }
    return pattern->negated;
}

bool path_pattern_depends_on(const struct path_pattern *pattern, struct path_roots roots, const char *folder)
{
    char head[PATH_PATTERN_LENGTH_LIMIT + sizeof("./")];

    for (size_t i = 0; !pattern->negated && i < pattern->globs.count; i++) {
        const char *glob = pattern->globs.items[i];

        for (const char *cut = strchr(without_root(glob), '/'); cut; cut = strchr(cut + 1, '/')) {
            *(char *)mempcpy(head, glob, (size_t)(cut - glob)) = '\0';
            /* A glob that starts with ** goes on matching wherever the folder goes. */
            if (!str_eq(without_root(head), "**") && glob_hits(head, roots, folder))
                return true;
        }
    }
    return false;
}

void path_glob_literals(const char *glob, struct strlist *into)
{
    AUTO_BUF struct buf run = { 0 };

    /* The slash after a ** is left out, since the two may stand for no segment at all. */
    for (const char *at = without_root(glob); *at; at = step(at)) {
        if (!strchr("*?[", *at) && !(at[0] == '/' && at[-1] == '*'))
            buf_add_char(&run, step(at)[-1]);
        else if (run.length)
            strlist_take(into, buf_take(&run));
    }
    if (run.length)
        strlist_take(into, buf_take(&run));
}
