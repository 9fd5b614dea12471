#include "workspace/ignore_trail.h"

#include "common/path.h"
#include "workspace/editor_copy.h"
#include "workspace/outputs.h"
#include "workspace/secrets.h"

/*
 * What the ignore files of one kind say of a name. A pinned file has several versions, and any of them may be the one
 * that speaks: the name is excluded if it is under some choice of versions, and included only if it is under all.
 */
struct finding {
    struct exclusion exclusion;
    bool singled_out;   /* Some pattern that excludes it is not one for a whole folder's content. */
    bool can_pass;      /* Under some choice it is not excluded. */
    size_t included_at; /* The level, from 1, at or below which every choice has met a pattern. */
};

/* A bare "*" further up is the start of a list of what to keep, and says nothing about this folder. */
static bool empties_folder(const struct trail *trail, const struct trail_level *level, const struct ignore_rule *rule)
{
    return rule->catch_all && (level->base == trail->place.length || rule->glob[strspn(rule->glob, "*/")]);
}

/* Returns whether every version has a pattern for the name, so that files further up have no say. */
static bool search_file(const struct trail *trail, const struct trail_level *level, enum ignore_kind kind,
                        const struct ignore_query *query, struct finding *finding)
{
    const struct ignore_file *file = &level->rules->files[kind];
    /* A project that is kept in an ignored folder, as under a repository of dotfiles, is still to be worked on. */
    bool spare = kind == IGNORE_GIT && trail->workspace_is_ignored && level->base < trail->inside;
    size_t matched = 0;

    for (size_t i = 0; i < file->count; i++) {
        const struct ignore_rule *rule = ignore_match(&file->versions[i], query);

        if (!rule || (spare && rule->catch_all))
            continue;
        matched++;
        finding->can_pass |= rule->negated;
        if (rule->negated)
            continue;
        bool takes_all = empties_folder(trail, level, rule);
        if (!finding->exclusion.root || (!takes_all && !finding->singled_out))
            finding->exclusion = (struct exclusion){ .root = (uint32_t)(query->end - trail->path),
                                                     .line = rule->line,
                                                     .file = i ? file->earlier_label : file->label,
                                                     .takes_all = takes_all };
        finding->singled_out |= !takes_all;
    }
    return matched && matched == file->count;
}

/* Searches from the deepest level up to, but not including, level `floor`. */
static struct finding search(const struct trail *trail, enum ignore_kind kind, struct ignore_query query, size_t floor)
{
    struct finding finding = { 0 };

    for (size_t i = trail->place.level_count; i > floor; i--) {
        query.path = trail->path + trail->levels[i - 1].base;
        query.folds_case = trail->levels[i - 1].rules->folds_case;
        if (search_file(trail, &trail->levels[i - 1], kind, &query, &finding)) {
            finding.included_at = finding.exclusion.root ? 0 : i;
            return finding;
        }
    }
    finding.can_pass = true;
    return finding;
}

static bool folder_is_output(const struct trail *trail)
{
    size_t end = trail->place.length - 1;

    if (end < trail->inside)
        return false;
    const char *name = (const char *)memrchr(trail->path, '/', end) + 1;
    AUTO_FREE char *copy = xstrndup(name, (size_t)(trail->path + end - name));
    return output_is_named(copy, true);
}

/* Below what may or may not be an output, the versions that do not exclude it still have their say. */
static void apply_gitignore(const struct trail *trail, const struct ignore_query *query, size_t floor,
                            struct standing *standing)
{
    if (standing->git.root && (standing->is_certain || !standing->is_output))
        return;
    struct finding found = search(trail, IGNORE_GIT, *query, floor);

    if (!found.exclusion.root)
        return;
    standing->git = found.exclusion;
    standing->is_certain = !found.can_pass;
    standing->is_output =
        output_is_named(query->name, query->is_folder) || (!found.singled_out && folder_is_output(trail));
}

/* Maven copies an ignored application-local.properties into target/classes. */
static struct exclusion find_named_in_output(const struct trail *trail, const struct ignore_query *query,
                                             const struct standing *standing)
{
    /* Git reads no ignore file below an ignored folder. */
    for (size_t i = 0; i < trail->place.level_count && trail->levels[i].base <= standing->git.root; i++) {
        const struct ignore_file *file = &trail->levels[i].rules->files[IGNORE_GIT];

        for (size_t version = 0; version < file->count; version++) {
            const struct ignore_rule *rule = ignore_match_name(&file->versions[version], query->name);

            if (rule && !output_is_named(query->name, false))
                return (struct exclusion){ .root = (uint32_t)(query->end - trail->path),
                                           .line = rule->line,
                                           .file = version ? file->earlier_label : file->label };
        }
    }
    return (struct exclusion){ 0 };
}

/* Git must read these to know what is ignored, and nothing in .pegg is for git to hide. */
static bool escapes_gitignore(const char *name, const struct standing *standing)
{
    return standing->in_pegg_folder || (name[0] == '.' && (str_eq(name, ".git") || STR_IN(name, ignore_file_names)));
}

/* Returns whether a "!" line of a .peggignore reveals the name. */
static bool apply_patterns(const struct trail *trail, const struct ignore_query *query, struct standing *standing)
{
    struct finding pegg = search(trail, IGNORE_PEGG, *query, 0);

    standing->pegg = pegg.exclusion;
    if (pegg.included_at) {
        standing->git = (struct exclusion){ 0 };
        standing->secret_root = 0;
        standing->is_output = standing->is_certain = false;
    }
    if (trail->place.length == trail->inside && str_eq(query->name, ".pegg"))
        standing->in_pegg_folder = true;
    if (escapes_gitignore(query->name, standing))
        return pegg.included_at != 0;
    apply_gitignore(trail, query, pegg.included_at, standing);
    if (standing->is_output && !standing->in_dependency && !query->is_folder)
        standing->in_output = find_named_in_output(trail, query, standing);
    return pegg.included_at != 0;
}

/* Returns 1 if a "!" line of a .peggignore reveals the name. */
static int judge(struct trail *trail, const char *name, size_t length, bool is_folder, struct standing *ret)
{
    char *at = trail->path + trail->place.length;

    if (trail->place.length + length >= PATH_MAX)
        return -ENAMETOOLONG;
    *(char *)mempcpy(at, name, length) = '\0';
    *ret = trail->place.standing;
    ret->is_in_ignored_folder = ret->git.root != 0;
    ret->in_secret_folder = ret->secret_root != 0;
    if (secret_is_named(at, is_folder))
        ret->secret_root = (uint32_t)(trail->place.length + length);
    if (ret->pegg.root || ret->git_folder)
        return 0;
    return apply_patterns(trail, &(struct ignore_query){ .name = at, .end = at + length, .is_folder = is_folder }, ret);
}

/* What hides the files that a name would be an editor's copy of. */
struct originals {
    struct trail *trail;
    uint32_t root; /* The length of the copy's path. */
    struct standing hiding;
};

static void inherit(struct exclusion *own, struct exclusion original, const struct originals *originals)
{
    if (own->root || original.root <= originals->trail->place.length)
        return;
    *own = original;
    own->root = originals->root;
    own->takes_all = false;
}

static void inherit_all(struct standing *own, const struct standing *original, const struct originals *originals)
{
    inherit(&own->pegg, original->pegg, originals);
    inherit(&own->in_output, original->in_output, originals);
    if (!original->is_output)
        inherit(own->is_output ? &own->in_output : &own->git, original->git, originals);
    if (original->secret_root > originals->trail->place.length)
        own->secret_root = originals->root;
}

static bool judge_original(const char *name, void *context)
{
    struct originals *originals = context;
    struct standing standing;

    if (judge(originals->trail, name, strlen(name), false, &standing) >= 0)
        inherit_all(&originals->hiding, &standing, originals);
    return false;
}

int trail_judge(struct trail *trail, const char *name, bool is_folder, struct standing *ret)
{
    size_t length = strlen(name);
    struct originals originals = { .trail = trail, .root = (uint32_t)(trail->place.length + length) };

    /* These come first, since the trail is to end in `name`. */
    if (!is_folder)
        editor_copy_of_any(name, judge_original, &originals);
    int result = judge(trail, name, length, is_folder, ret);
    if (result == 0)
        inherit_all(ret, &originals.hiding, &originals);
    return result < 0 ? result : 0;
}

static int enter(struct trail *trail, const char *name, size_t length)
{
    struct trail_place *place = &trail->place;
    struct standing standing;
    int result = judge(trail, name, length, true, &standing);

    if (result < 0)
        return result;
    standing.in_dependency |= output_is_dependency(trail->path + place->length);
    bool is_git_folder = !standing.git_folder && str_eq(trail->path + place->length, ".git");
    place->length += length + 1;
    memcpy(trail->path + place->length - 1, "/", sizeof("/"));
    /* By choosing the workspace the user has named it and the folders above it; only .peggignore overrules that. */
    if (place->length <= trail->inside) {
        trail->workspace_is_ignored |= standing.git.root != 0;
        standing = (struct standing){ .pegg = standing.pegg };
    } else if (is_git_folder) {
        standing.git_folder = (uint32_t)place->length - 1;
    }
    place->standing = standing;
    return 0;
}

int trail_enter(struct trail *trail, const char *name)
{
    return enter(trail, name, strlen(name));
}

static int push(struct trail *trail, struct folder_rules *rules)
{
    if (!rules)
        return 0;
    if (trail->place.level_count == TRAIL_MAX_LEVELS) {
        folder_rules_release(rules);
        return -ELOOP;
    }
    trail->levels[trail->place.level_count++] = (struct trail_level){ rules, trail->place.length };
    return 0;
}

int trail_load(struct trail *trail)
{
    struct trail_place *place = &trail->place;

    if (!trail->inside || place->standing.pegg.root || place->standing.git_folder)
        return 0;
    return push(trail, ignore_cache_get(trail->scope->cache, trail->path, place->length, &place->descent));
}

int trail_borrow(struct trail *trail, const struct trail *other)
{
    const struct trail_level *last = other->place.level_count ? &other->levels[other->place.level_count - 1] : NULL;

    if (!trail->inside || !last || last->base != other->place.length)
        return 0;
    last->rules->references++;
    return push(trail, last->rules);
}

void trail_return(struct trail *trail, const struct trail_place *place)
{
    while (trail->place.level_count > place->level_count)
        folder_rules_release(trail->levels[--trail->place.level_count].rules);
    trail->place = *place;
}

void trail_close(struct trail *trail)
{
    trail_return(trail, &(struct trail_place){ 0 });
}

static size_t length_with_slash(const char *folder)
{
    return folder[1] ? strlen(folder) + 1 : 1;
}

int trail_open(const struct ignore_scope *scope, const char *path, size_t length, struct trail *ret)
{
    size_t inside = scope->workspace ? length_with_slash(scope->workspace) : 0;

    if (length + 1 < inside || (inside && !path_within(path, scope->workspace)))
        inside = 0;
    ret->scope = scope;
    ret->inside = inside;
    ret->workspace_is_ignored = false;
    ret->place = (struct trail_place){
        .length = inside ? length_with_slash(scope->top) : 1,
        .descent = inside ? ignore_cache_begin(scope->cache) : 0,
    };
    memcpy(mempcpy(ret->path, path, ret->place.length - 1), "/", sizeof("/"));

    int result = trail_load(ret);
    while (result == 0 && ret->place.length < length) {
        const char *name = path + ret->place.length;

        if ((result = enter(ret, name, (size_t)(strchrnul(name, '/') - name))) == 0)
            result = trail_load(ret);
    }
    return result;
}

int trail_judge_path(const struct ignore_scope *scope, const char *path, bool is_folder, struct standing *ret)
{
    const char *name = path_base(path);

    *ret = (struct standing){ 0 };
    if (path[0] != '/' || (scope->workspace && str_eq(path, scope->workspace)))
        return 0;

    AUTO_TRAIL struct trail trail;
    int result = trail_open(scope, path, (size_t)(name - path) - 1, &trail);
    return result < 0 ? result : trail_judge(&trail, name, is_folder, ret);
}

bool trail_reveals_below(const struct trail *trail)
{
    for (size_t i = 0; i < trail->place.level_count; i++) {
        const struct ignore_file *file = &trail->levels[i].rules->files[IGNORE_PEGG];

        if (file->count && ignore_reveals_below(&file->versions[0], trail->path + trail->levels[i].base))
            return true;
    }
    return false;
}
