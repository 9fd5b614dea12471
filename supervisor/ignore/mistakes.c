#include "ignore/mistakes.h"

#include "common/glob.h"
#include "common/path.h"
#include "common/text.h"

/* Each glob is tried on a pattern in which every slash is a \1, and each byte that a backslash quotes an "x". */
static const struct {
    const char *glob;
    const char *cause;
} mistakes[] = {
    { "[ \t]*", "it starts with a space, which counts as part of the name; remove it" },
    { "\xc2\xa0*", "it starts with a no-break space; remove it" },
    { "*\t", "it ends in a tab, which counts as part of the name; remove it" },
    { "*\xc2\xa0", "it ends in a no-break space; remove it" },
    { "*[ \t]#*", "a comment needs a line of its own; write \\# for a # in a name" },
    { ".\1*", "a pattern cannot start with ./; write / in its place" },
    { "..\1*", "a pattern cannot reach above its own folder" },
    { "*\1..\1*", "a pattern cannot hold /../" },
    { "*\1.\1*", "a pattern cannot hold /./" },
    { "*\1\1*", "a pattern cannot hold //" },
    { "~\1*", "a pattern starts at its own folder, not at ~" },
    { "\"*\"", "quotes count as part of the name; remove them" },
    { "'*'", "quotes count as part of the name; remove them" },
    { "*{*,*}*", "braces are not expanded; give each name a line, or write \\{" },
};

static const char *mistake_in(char *line, const char *folder)
{
    AUTO_BUF struct buf plain = { 0 };

    if (line[strspn(line, " \t")] == '#')
        return NULL;
    line += line[0] == '!';
    if (folder[1] && strchr(folder + 1, '/') && path_within(line, folder))
        return "a pattern starts at its own folder; leave out the path to that";
    for (const char *at = line; *at; at++) {
        if (*at == '\\' && (!*++at || !strchr(" !\"#'()?[]{}~", *at)))
            return "a backslash does not divide folders; write /";
        if (*at == '[' && (at == line || at[-1] != '\\') && !strchr(at, ']'))
            return "a [ is not closed; write \\[ for one in a name";
        buf_add_char(&plain, (char)(at > line && at[-1] == '\\' ? 'x' : *at == '/' ? '\1' : *at));
    }
    while (plain.length && plain.data[plain.length - 1] == ' ')
        buf_set_length(&plain, plain.length - 1);
    if (!plain.length || !plain.data[strspn(plain.data, " \t")])
        return NULL;
    for (size_t i = 0; i < ARRAY_LEN(mistakes); i++)
        if (glob_match(mistakes[i].glob, plain.data, GLOB_PLAIN))
            return mistakes[i].cause;
    return NULL;
}

int ignore_find_mistake(const char *path, const struct buf *content, struct error *error)
{
    const char *text = buf_str(content);

    if (strlen(text) != content->length || str_starts(text, "\xff\xfe") || str_starts(text, "\xfe\xff"))
        return error_set(error, -EINVAL, "line 1: it is in UTF-16, or is not text; save it as UTF-8");

    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *lines = xstrdup(text + text_bom_length(text, content->length));
    char *rest = lines;
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\n"), *carriage = strchrnul(line, '\r');
        const char *cause = "it ends in a carriage return alone; save the file with LF or CRLF line ends";

        if (!carriage[0] || !carriage[1]) {
            *carriage = '\0';
            cause = mistake_in(line, folder);
        }
        if (cause)
            return error_set(error, -EINVAL, "line %u: %s", number, cause);
    }
    return 0;
}
