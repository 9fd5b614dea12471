#include "ignore/patterns.h"

#include "common/glob.h"
#include "common/path.h"
#include "common/text.h"

const char *const ignore_file_names[IGNORE_KINDS] = { [IGNORE_GIT] = ".gitignore", [IGNORE_PEGG] = ".peggignore" };

/* Drops trailing spaces, bar one that a backslash quotes. */
static void trim_spaces(char *line)
{
    char *end = line;

    for (char *at = line; *at; at++) {
        if (*at == ' ')
            continue;
        if (*at == '\\' && at[1])
            at++;
        end = at + 1;
    }
    *end = '\0';
}

/* False for a line that holds no pattern. */
static bool parse_rule(char *line, struct ignore_rule *ret)
{
    if (line[0] == '#')
        return false;
    trim_spaces(line);
    ret->negated = line[0] == '!';
    line += ret->negated;
    ret->folder_only = str_ends(line, "/");
    if (ret->folder_only)
        line[strlen(line) - 1] = '\0';
    ret->anchored = strchr(line, '/') != NULL;
    line += line[0] == '/';

    const char *last = path_base(line);
    ret->glob = line;
    ret->length = (uint32_t)strlen(line);
    ret->catch_all = last[0] && !last[strspn(last, "*")];
    ret->head = (uint32_t)strcspn(line, "*?[\\");
    /* The tail stops at a slash, which "**" may swallow. */
    while (ret->tail < ret->length && !strchr("*?[]\\/", line[ret->length - ret->tail - 1]))
        ret->tail++;
    return ret->length > 0;
}

static void add_rule(struct ignore_list *list, struct ignore_rule rule)
{
    size_t block = list->count / GLOB_BLOCK_SIZE, place = list->count % GLOB_BLOCK_SIZE;

    if (place == 0) {
        list->blocks = xresize(list->blocks, block + 1, sizeof(*list->blocks));
        memset(&list->blocks[block], 0, sizeof(*list->blocks));
    }
    glob_block_add(&list->blocks[block], place, rule.glob);
    list->rules = array_grow(list->rules, list->count, sizeof(rule));
    list->rules[list->count++] = rule;
}

int ignore_parse(const char *text, size_t length, struct ignore_list *ret)
{
    *ret = (struct ignore_list){ 0 };
    if (!length)
        return 0;
    ret->text = memcpy(xcalloc(length + 1, 1), text, length);

    char *line = ret->text + text_bom_length(text, length), *end = ret->text + length;
    for (uint32_t number = 1; line < end; number++) {
        char *newline = memchr(line, '\n', (size_t)(end - line)) ?: end;
        struct ignore_rule rule = { .line = number };

        *newline = '\0';
        if (newline > line && newline[-1] == '\r')
            newline[-1] = '\0';
        if (parse_rule(line, &rule))
            add_rule(ret, rule);
        if (ret->count > IGNORE_MAX_RULES) {
            ignore_free(ret);
            return -E2BIG;
        }
        line = newline + 1;
    }
    return 0;
}

void ignore_free(struct ignore_list *list)
{
    free(list->text);
    free(list->rules);
    free(list->blocks);
    *list = (struct ignore_list){ 0 };
}

static bool rule_matches(const struct ignore_rule *rule, const struct ignore_query *query)
{
    const char *text = rule->anchored ? query->path : query->name;
    size_t length = (size_t)(query->end - text);

    if ((rule->folder_only && !query->is_folder) || length < rule->head || length < rule->tail)
        return false;
    if (rule->head && (text[0] != rule->glob[0] || memcmp(text, rule->glob, rule->head) != 0))
        return false;
    if (rule->head == rule->length)
        return length == rule->length;
    if (memcmp(query->end - rule->tail, rule->glob + rule->length - rule->tail, rule->tail) != 0)
        return false;
    /* Git too matches only what follows the plain head, so a "**" right after it crosses slashes. */
    return glob_match(rule->glob + rule->head, text + rule->head, GLOB_PLAIN);
}

/* A "!" line keeps to its own case, so that no choice of spelling reveals a file. */
static const struct ignore_rule *match_in_any_case(const struct ignore_list *list, const struct ignore_query *query)
{
    for (uint32_t i = list->count; i--;) {
        const struct ignore_rule *rule = &list->rules[i];

        if (rule_matches(rule, query) ||
            (!rule->negated && (!rule->folder_only || query->is_folder) &&
             glob_match(rule->glob, rule->anchored ? query->path : query->name, GLOB_FOLD_CASE)))
            return rule;
    }
    return NULL;
}

const struct ignore_rule *ignore_match(const struct ignore_list *list, const struct ignore_query *query)
{
    if (query->end == query->name)
        return NULL;
    if (query->folds_case)
        return match_in_any_case(list, query);
    for (size_t block = (list->count + GLOB_BLOCK_SIZE - 1) / GLOB_BLOCK_SIZE; block--;)
        for (uint64_t left = glob_block_candidates(&list->blocks[block], query->path, query->name, query->end); left;) {
            const struct ignore_rule *rule = &list->rules[block * GLOB_BLOCK_SIZE + glob_block_take_last(&left)];

            if (rule_matches(rule, query))
                return rule;
        }
    return NULL;
}

const struct ignore_rule *ignore_match_name(const struct ignore_list *list, const char *name)
{
    size_t length = strlen(name);

    for (uint32_t i = list->count; i--;) {
        const struct ignore_rule *rule = &list->rules[i];

        if (rule->tail == length && rule->head == rule->length && !rule->folder_only &&
            str_eq(path_base(rule->glob), name))
            return rule->negated ? NULL : rule;
    }
    return NULL;
}

bool ignore_reveals_below(const struct ignore_list *list, const char *folder)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->rules[i].negated && list->rules[i].anchored && path_within(list->rules[i].glob, folder))
            return true;
    return false;
}
