#include "ignore/stack.h"

#include "common/path.h"
#include "secrets/editor_copy.h"
#include "secrets/file_names.h"
#include "state/recent_folders.h"

/*
 * What the ignore files of one kind say of a name. A pinned file has several versions, and any of them may be the one
 * that speaks: the name is excluded if it is under some choice of versions, and included only if it is under all.
 */
struct finding {
    struct exclusion exclusion;
    bool singled_out;   /* Some pattern that excludes it is not one for a whole folder's content. */
    bool by_own_file;   /* The folder's own ignore file, as the user left it, excludes all that is in it. */
    bool can_pass;      /* Under some choice it is not excluded. */
    size_t included_at; /* The level, from 1, at or below which every choice has met a pattern. */
};

/* A bare "*" further up is the start of a list of what to keep, and says nothing about this folder. */
static bool empties_folder(const struct ignore_stack *stack, const struct ignore_level *level,
                           const struct ignore_rule *rule)
{
    return rule->catch_all && (level->base == stack->place.length || rule->glob[strspn(rule->glob, "*/")]);
}

/* Returns whether every version has a pattern for the name, so that files further up have no say. */
static bool search_file(const struct ignore_stack *stack, const struct ignore_level *level, enum ignore_kind kind,
                        const struct ignore_query *query, struct finding *finding)
{
    const struct ignore_file *file = &level->rules->files[kind];
    /* A project that is kept in an ignored folder, as under a repository of dotfiles, is still to be worked on. */
    bool spare = kind == IGNORE_GIT && stack->workspace_is_ignored && level->base < stack->inside;
    size_t matched = 0;

    for (size_t i = 0; i < file->count; i++) {
        const struct ignore_rule *rule = ignore_match(&file->versions[i], query);

        if (!rule || (spare && rule->catch_all))
            continue;
        matched++;
        finding->can_pass |= rule->negated;
        if (rule->negated)
            continue;
        bool takes_all = empties_folder(stack, level, rule);
        if (!finding->exclusion.root || (!takes_all && !finding->singled_out))
            finding->exclusion = (struct exclusion){ .root = (uint32_t)(query->end - stack->path),
                                                     .line = rule->line,
                                                     .file = i ? file->earlier_label : file->label,
                                                     .takes_all = takes_all };
        finding->singled_out |= !takes_all;
        finding->by_own_file |= takes_all && i == 1 && level->base == stack->place.length;
    }
    return matched && matched == file->count;
}

/* Searches from the deepest level up to, but not including, level `floor`. */
static struct finding search(const struct ignore_stack *stack, enum ignore_kind kind, struct ignore_query query,
                             size_t floor)
{
    struct finding finding = { 0 };

    for (size_t i = stack->place.level_count; i > floor; i--) {
        query.path = stack->path + stack->levels[i - 1].base;
        query.folds_case = stack->levels[i - 1].rules->folds_case;
        if (search_file(stack, &stack->levels[i - 1], kind, &query, &finding)) {
            finding.included_at = finding.exclusion.root ? 0 : i;
            return finding;
        }
        if (finding.by_own_file)
            break;
    }
    finding.can_pass = true;
    return finding;
}

enum ignored_kind ignore_folder_kind(const struct ignore_scope *scope, const char *path,
                                     const struct supposed *supposed)
{
    return output_kind_of(path_below(path, scope->workspace), SIZE_MAX, true)
               ?: markers_kind_of(scope->markers, path, supposed);
}

static enum ignored_kind kind_of_place(struct ignore_stack *stack)
{
    struct ignore_place *place = &stack->place;

    if (!place->knows_kind && place->length > stack->inside) {
        AUTO_FREE char *folder = xstrndup(stack->path, place->length - 1);

        place->kind = ignore_folder_kind(stack->scope, folder, &stack->supposed);
        place->knows_kind = true;
    }
    return place->knows_kind ? place->kind : IGNORED_PRIVATE;
}

/* Of the name in hand, if a pattern excludes the first `root` bytes of its path. */
static enum ignored_kind kind_of_name(const struct ignore_stack *stack, const struct ignore_query *query, size_t root)
{
    if (root <= stack->inside)
        return IGNORED_PRIVATE;
    if (query->is_folder && stack->path + root == query->end)
        return ignore_folder_kind(stack->scope, stack->path, &stack->supposed);
    if (stack->path + root + 1 >= query->name &&
        markers_is_part_of_venv(stack->scope->markers, stack->path, &stack->supposed))
        return IGNORED_DEPENDENCY;
    return output_kind_of(stack->path + stack->inside, root - stack->inside, query->is_folder);
}

/* Below what may or may not be an output, the versions that do not exclude it still have their say. */
static void apply_gitignore(struct ignore_stack *stack, const struct ignore_query *query, size_t floor,
                            struct ignore_status *status)
{
    if (status->git.root && !status->kind)
        status->kind = kind_of_name(stack, query, status->git.root);
    if (status->git.root && (status->is_certain || !status->kind))
        return;
    struct finding found = search(stack, IGNORE_GIT, *query, floor);

    if (!found.exclusion.root)
        return;
    enum ignored_kind folder = found.singled_out ? IGNORED_PRIVATE : kind_of_place(stack);

    status->git = found.exclusion;
    /* To remove an output that ignores itself, a run takes its ignore file away before the rest. */
    status->is_certain = !found.can_pass || (folder && found.by_own_file);
    status->kind = folder ?: kind_of_name(stack, query, status->git.root);
}

/* Maven copies an ignored application-local.properties into target/classes. */
static struct exclusion find_named_in_output(const struct ignore_stack *stack, const struct ignore_query *query,
                                             const struct ignore_status *status)
{
    /* Git reads no ignore file below an ignored folder. */
    for (size_t i = 0; i < stack->place.level_count && stack->levels[i].base <= status->git.root; i++) {
        const struct ignore_file *file = &stack->levels[i].rules->files[IGNORE_GIT];

        for (size_t version = 0; version < file->count; version++) {
            const struct ignore_rule *rule = ignore_match_name(&file->versions[version], query->name);

            if (rule && output_kind_of(query->name, SIZE_MAX, false) < IGNORED_OUTPUT)
                return (struct exclusion){ .root = (uint32_t)(query->end - stack->path),
                                           .line = rule->line,
                                           .file = version ? file->earlier_label : file->label };
        }
    }
    return (struct exclusion){ 0 };
}

/* Git must read these to know what is ignored, and nothing in .pegg is for git to hide. */
static bool escapes_gitignore(const char *name, const struct ignore_status *status)
{
    return status->in_pegg_folder || (name[0] == '.' && (str_eq(name, ".git") || STR_IN(name, ignore_file_names)));
}

/* Returns whether a "!" line of a .peggignore reveals the name. */
static bool apply_patterns(struct ignore_stack *stack, const struct ignore_query *query, struct ignore_status *status)
{
    struct finding pegg = search(stack, IGNORE_PEGG, *query, 0);

    status->pegg = pegg.exclusion;
    if (pegg.included_at) {
        status->git = (struct exclusion){ 0 };
        status->secret_root = 0;
        status->kind = IGNORED_PRIVATE;
        status->is_certain = false;
    }
    if (stack->place.length == stack->inside && str_eq(query->name, ".pegg"))
        status->in_pegg_folder = true;
    if (escapes_gitignore(query->name, status))
        return pegg.included_at != 0;
    apply_gitignore(stack, query, pegg.included_at, status);
    if (status->kind == IGNORED_OUTPUT && !status->in_dependency && !query->is_folder)
        status->in_output = find_named_in_output(stack, query, status);
    if (ignored_kind_is_built(status->kind) && !query->is_folder && output_may_hold_login(stack->path))
        status->in_output =
            (struct exclusion){ (uint32_t)(query->end - stack->path), status->git.line, status->git.file, false };
    return pegg.included_at != 0;
}

/* Returns 1 if a "!" line of a .peggignore reveals the name. */
static int judge(struct ignore_stack *stack, const char *name, size_t length, bool is_folder, struct ignore_status *ret)
{
    char *at = stack->path + stack->place.length;

    if (stack->place.length + length >= PATH_MAX)
        return -ENAMETOOLONG;
    *(char *)mempcpy(at, name, length) = '\0';
    *ret = stack->place.status;
    ret->is_in_ignored_folder = ret->git.root != 0;
    ret->in_secret_folder = ret->secret_root != 0;
    if (secret_is_named(at, is_folder))
        ret->secret_root = (uint32_t)(stack->place.length + length);
    if (ret->pegg.root || ret->git_folder)
        return 0;
    return apply_patterns(stack, &(struct ignore_query){ .name = at, .end = at + length, .is_folder = is_folder }, ret);
}

/* What hides the files that a name would be an editor's copy of. */
struct originals {
    struct ignore_stack *stack;
    uint32_t root; /* The length of the copy's path. */
    struct ignore_status hiding;
};

static void inherit(struct exclusion *own, struct exclusion original, const struct originals *originals)
{
    if (own->root || original.root <= originals->stack->place.length)
        return;
    *own = original;
    own->root = originals->root;
    own->takes_all = false;
}

static void inherit_all(struct ignore_status *own, const struct ignore_status *original,
                        const struct originals *originals)
{
    inherit(&own->pegg, original->pegg, originals);
    inherit(&own->in_output, original->in_output, originals);
    if (original->kind < IGNORED_OUTPUT)
        inherit(own->kind >= IGNORED_OUTPUT ? &own->in_output : &own->git, original->git, originals);
    if (original->secret_root > originals->stack->place.length)
        own->secret_root = originals->root;
}

static bool judge_original(const char *name, void *context)
{
    struct originals *originals = context;
    struct ignore_status status;

    if (judge(originals->stack, name, strlen(name), false, &status) >= 0)
        inherit_all(&originals->hiding, &status, originals);
    return false;
}

/* Python's __pycache__/settings.cpython-311.pyc holds all that settings.py does. */
static void inherit_from_source(struct ignore_stack *stack, const char *name, struct ignore_status *status)
{
    struct ignore_place cache = stack->place;
    size_t folder = cache.length - strlen(IGNORE_BYTECODE_FOLDER "/"), length = strlen(stack->path);

    if (cache.length < stack->inside + strlen(IGNORE_BYTECODE_FOLDER "/") ||
        !str_starts(stack->path + folder - 1, "/" IGNORE_BYTECODE_FOLDER "/"))
        return;
    AUTO_FREE char *tail = xstrdup(stack->path + folder);
    AUTO_FREE char *source = xformat("%.*s.py", (int)strcspn(name, "."), name);
    struct ignore_status found;

    stack->place = (struct ignore_place){ .length = folder, .level_count = cache.level_count };
    while (stack->place.level_count && stack->levels[stack->place.level_count - 1].base > folder)
        stack->place.level_count--;
    int result = judge(stack, source, strlen(source), false, &found);
    stack->place = cache;
    memcpy(stack->path + folder, tail, length - folder + 1);
    if (result < 0)
        return;
    if (found.pegg.root && !status->pegg.root)
        status->pegg = (struct exclusion){ (uint32_t)length, found.pegg.line, found.pegg.file, false };
    if (found.git.root && found.kind < IGNORED_OUTPUT && !(found.git.takes_all && status->git.root < folder))
        status->in_output = (struct exclusion){ (uint32_t)length, found.git.line, found.git.file, false };
    status->has_hidden_source = status->in_output.root != 0;
    if (status->has_hidden_source && !status->git.root) {
        status->git = status->in_output;
        status->is_certain = found.is_certain;
    }
}

int ignore_stack_judge(struct ignore_stack *stack, const char *name, bool is_folder, struct ignore_status *ret)
{
    size_t length = strlen(name);
    struct originals originals = { .stack = stack, .root = (uint32_t)(stack->place.length + length) };

    /* These come first, since the stack is to end in `name`. */
    if (!is_folder)
        editor_copy_of_any(name, judge_original, &originals);
    int result = judge(stack, name, length, is_folder, ret);
    if (result == 0)
        inherit_all(ret, &originals.hiding, &originals);
    if (result == 0 && stack->inside && !is_folder && !ret->in_dependency && str_ends(name, ".pyc"))
        inherit_from_source(stack, stack->path + stack->place.length, ret);
    return result < 0 ? result : 0;
}

static int enter(struct ignore_stack *stack, const char *name, size_t length)
{
    struct ignore_place *place = &stack->place;
    struct ignore_status status;
    int result = judge(stack, name, length, true, &status);

    if (result < 0)
        return result;
    status.in_dependency |=
        (status.is_certain && status.kind == IGNORED_DEPENDENCY) || output_is_dependency(stack->path + place->length);
    bool is_git_folder = !status.git_folder && str_eq(stack->path + place->length, ".git");
    if (place->descent)
        place->descent += ignore_watch_losses(ignore_cache_watch(stack->scope->cache), name, length);
    place->length += length + 1;
    memcpy(stack->path + place->length - 1, "/", sizeof("/"));
    /* By choosing the workspace the user has named it and the folders above it; only .peggignore overrules that. */
    if (place->length <= stack->inside) {
        stack->workspace_is_ignored |= status.git.root != 0;
        status = (struct ignore_status){ .pegg = status.pegg };
    } else if (is_git_folder) {
        status.git_folder = (uint32_t)place->length - 1;
    }
    place->status = status;
    place->knows_kind = false;
    return 0;
}

int ignore_stack_enter(struct ignore_stack *stack, const char *name)
{
    return enter(stack, name, strlen(name));
}

static int push(struct ignore_stack *stack, struct folder_rules *rules)
{
    if (!rules)
        return 0;
    if (stack->place.level_count == IGNORE_MAX_LEVELS) {
        folder_rules_release(rules);
        return -ELOOP;
    }
    stack->levels[stack->place.level_count++] = (struct ignore_level){ rules, stack->place.length };
    return 0;
}

static size_t length_with_slash(const char *folder)
{
    return folder[1] ? strlen(folder) + 1 : 1;
}

int ignore_stack_load(struct ignore_stack *stack)
{
    struct ignore_place *place = &stack->place;

    if (!stack->inside || place->status.pegg.root || place->status.git_folder) {
        place->descent = 0;
        return 0;
    }
    bool is_top = place->length == length_with_slash(stack->scope->top);
    return push(stack, ignore_cache_get(stack->scope->cache, stack->path, place->length, is_top, &place->descent));
}

int ignore_stack_borrow(struct ignore_stack *stack, const struct ignore_stack *other)
{
    const struct ignore_level *last = other->place.level_count ? &other->levels[other->place.level_count - 1] : NULL;

    if (!stack->inside || !last || last->base != other->place.length)
        return 0;
    last->rules->references++;
    return push(stack, last->rules);
}

void ignore_stack_return(struct ignore_stack *stack, const struct ignore_place *place)
{
    while (stack->place.level_count > place->level_count)
        folder_rules_release(stack->levels[--stack->place.level_count].rules);
    stack->place = *place;
}

void ignore_stack_close(struct ignore_stack *stack)
{
    ignore_stack_return(stack, &(struct ignore_place){ 0 });
}

int ignore_stack_open(const struct ignore_scope *scope, const char *path, size_t length, struct ignore_stack *ret)
{
    size_t inside = scope->workspace ? length_with_slash(scope->workspace) : 0;

    if (length + 1 < inside || (inside && !path_within(path, scope->workspace)))
        inside = 0;
    ret->scope = scope;
    ret->inside = inside;
    ret->workspace_is_ignored = false;
    ret->supposed = (struct supposed){ 0 };
    ret->place = (struct ignore_place){
        .length = inside ? length_with_slash(scope->top) : 1,
        .descent = inside ? ignore_watch_epoch(ignore_cache_watch(scope->cache)) : 0,
    };
    memcpy(mempcpy(ret->path, path, ret->place.length - 1), "/", sizeof("/"));

    int result = ignore_stack_load(ret);
    while (result == 0 && ret->place.length < length) {
        const char *name = path + ret->place.length;

        if ((result = enter(ret, name, (size_t)(strchrnul(name, '/') - name))) == 0)
            result = ignore_stack_load(ret);
    }
    if (result == 0 && ret->place.descent)
        recent_folders_note(path, length);
    return result;
}

int ignore_stack_judge_path(const struct ignore_scope *scope, const char *path, bool is_folder,
                            struct ignore_status *ret)
{
    const char *name = path_base(path);

    *ret = (struct ignore_status){ 0 };
    if (path[0] != '/' || (scope->workspace && str_eq(path, scope->workspace)))
        return 0;

    AUTO_IGNORE_STACK struct ignore_stack stack;
    int result = ignore_stack_open(scope, path, (size_t)(name - path) - 1, &stack);
    return result < 0 ? result : ignore_stack_judge(&stack, name, is_folder, ret);
}

bool ignore_stack_reveals_below(const struct ignore_stack *stack)
{
    for (size_t i = 0; i < stack->place.level_count; i++) {
        const struct ignore_file *file = &stack->levels[i].rules->files[IGNORE_PEGG];

        if (file->count && ignore_reveals_below(&file->versions[0], stack->path + stack->levels[i].base))
            return true;
    }
    return false;
}
