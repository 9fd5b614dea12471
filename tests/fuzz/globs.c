/* A path, a glob, and then an ignore file, each ended by a newline. */
#include <fnmatch.h>

#include "common/glob.h"
#include "common/name_filter.h"
#include "common/path.h"
#include "common/text.h"
#include "ignore/patterns.h"
#include "policy/path_pattern.h"
#include "tests/fuzz/fuzz.h"

enum {
    TEXT_LIMIT = 256, /* Matching takes the product of the two lengths, and nothing new happens in long ones. */
};

/* Segment by segment with libc's matcher; `live[i]` says whether the pattern so far can stop before name i. */
static bool reference_match(const char *glob, const char *path, int flags)
{
    AUTO_FREE char *segments = xstrdup(glob);
    AUTO_FREE char *text = xstrdup(path);
    const char *names[TEXT_LIMIT + 1];
    bool live[TEXT_LIMIT + 2] = { true };
    size_t count = 0;

    for (char *rest = text; rest;)
        names[count++] = strsep(&rest, "/");
    for (char *rest = segments; rest;) {
        const char *segment = strsep(&rest, "/");
        bool is_deep = strlen(segment) > 1 && !segment[strspn(segment, "*")];

        for (size_t i = 1; is_deep && i <= count; i++)
            live[i] |= live[i - 1];
        if (is_deep && rest)
            continue;
        for (size_t i = count; i; i--)
            live[i] = live[i - 1] && fnmatch(segment, names[i - 1], flags) == 0;
        live[0] = false;
    }
    return live[count];
}

static void check_glob(const char *glob, const char *path)
{
    bool plain = glob_match(glob, path, GLOB_PLAIN), folded = glob_match(glob, path, GLOB_FOLD_CASE);
    AUTO_BUF struct buf literal = { 0 };

    /* Git and libc differ over malformed sets and escapes. */
    if (!strpbrk(glob, "[\\"))
        REQUIRE(plain == reference_match(glob, path, 0) && folded == reference_match(glob, path, FNM_CASEFOLD));
    REQUIRE(glob_in(path, &glob, 1, GLOB_PLAIN) == plain && glob_in(path, &glob, 1, GLOB_FOLD_CASE) == folded);
    text_add_glob_literal(&literal, glob);
    REQUIRE(glob_match(buf_str(&literal), glob, GLOB_PLAIN));
    REQUIRE(glob_match(buf_str(&literal), path, GLOB_PLAIN) == str_eq(glob, path));
}

/* A name that slipped through would be listed although it is hidden. */
static void check_name_filter(const char *glob, const char *name)
{
    static struct name_filter filter;

    filter.count = filter.length = 0;
    REQUIRE(name_filter_add(&filter, glob, strlen(glob)));
    REQUIRE(name_filter_catches(&filter, name) ==
            (glob_match(glob, name, GLOB_PLAIN) || glob_match(glob, name, GLOB_FOLD_CASE)));
}

/* Rules are looked up by their literals, so a match that lacked one would slip past a deny rule. */
static void check_path_pattern(const char *text, const char *relative)
{
    static const struct path_roots roots = { "/home/user/work", "/home/user" };
    AUTO(path_pattern_free) struct path_pattern pattern = { 0 };
    AUTO_FREE char *path = path_clean(roots.workspace, relative);
    struct error error = { "" };
    bool any = false;

    if (path_pattern_parse(text, &pattern, &error) < 0) {
        REQUIRE(error.text[0]);
        return;
    }
    REQUIRE(pattern.globs.count > 0 && pattern.globs.count <= 2 * (size_t)PATH_PATTERN_GLOB_LIMIT);
    for (size_t i = 0; i < pattern.globs.count; i++) {
        AUTO_STRLIST struct strlist literals = { 0 };

        if (!path_pattern_matches(&(struct path_pattern){ .globs = { &pattern.globs.items[i], 1 } }, roots, path,
                                  false))
            continue;
        any = true;
        path_glob_literals(pattern.globs.items[i], &literals);
        for (size_t j = 0; j < literals.count; j++)
            REQUIRE(strstr(path, literals.items[j]));
    }
    REQUIRE(path_pattern_matches(&pattern, roots, path, false) == (any != pattern.negated));
    REQUIRE(!path_pattern_depends_on(&pattern, roots, path) || !pattern.negated);
}

/* The last rule that matches, found with none of the short cuts. */
static const struct ignore_rule *reference_rule(const struct ignore_list *list, const struct ignore_query *query)
{
    for (uint32_t i = list->count; i--;) {
        const struct ignore_rule *rule = &list->rules[i];
        const char *text = rule->anchored ? query->path : query->name;
        size_t head = strcspn(rule->glob, "*?[\\");

        if ((query->is_folder || !rule->folder_only) && strncmp(text, rule->glob, head) == 0 &&
            glob_match(rule->glob + head, text + head, GLOB_PLAIN))
            return rule;
    }
    return NULL;
}

static void check_ignore_file(struct input file, const char *path)
{
    AUTO(ignore_free) struct ignore_list list = { 0 };
    struct ignore_query query = { path, path_base(path), path + strlen(path), .is_folder = file.length % 2 };

    REQUIRE(ignore_parse(file.bytes, file.length, &list) == 0);
    if (query.name[0])
        REQUIRE(ignore_match(&list, &query) == reference_rule(&list, &query));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    AUTO_FREE char *path = input_text(&input, '\n');
    AUTO_FREE char *glob = input_text(&input, '\n');

    if (strlen(path) > TEXT_LIMIT || strlen(glob) > TEXT_LIMIT)
        return 0;
    check_glob(glob, path);
    if (!strchr(glob, '/') && path_base(path)[0])
        check_name_filter(glob, path_base(path));
    check_path_pattern(glob, path);
    check_ignore_file(input, path);
    return 0;
}
