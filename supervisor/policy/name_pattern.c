#include "policy/name_pattern.h"

#include <fnmatch.h>

#include "policy/path_pattern.h"

int name_pattern_parse(const char *text, struct strlist *into, struct error *error)
{
    if (text[0] == '!' || strchr(text, '|') || strstr(text, "__.*"))
        return error_set(error, -EINVAL, "expected a name or a glob, such as mcp__files__* or {read,list}");
    if (text[0] == ' ' || str_ends(text, " "))
        return error_set(error, -EINVAL, "it starts or ends with a space, which no name does");
    return pattern_expand_braces(text, into, error);
}

size_t name_pattern_fixed_length(const char *text)
{
    return strcspn(text, "*?[{\\");
}

bool name_glob_matches(const char *glob, const char *name)
{
    return str_eq(glob, name) || (glob[name_pattern_fixed_length(glob)] && fnmatch(glob, name, 0) == 0);
}
