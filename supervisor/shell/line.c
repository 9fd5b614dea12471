#include "shell/line.h"

#include <ctype.h>

#define BLANKS " \t"
#define WORD_ENDS " \t\n;&|<>()"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* A here-document whose text starts on the next line. */
struct here_document {
    char *delimiter;
    bool expands; /* No part of the delimiter was quoted. */
    struct shell_command *command;
};

struct parser {
    const char *at;
    const char *home;
    unsigned depth;
    bool too_deep;
    struct here_document *documents;
    size_t document_count;
};

/* A word being read. */
struct word {
    struct buf text;
    struct shell_command *command;
    enum shell_role role; /* Of the substitutions in it. */
};

static const char *const leading_keywords[] = { "!", "if", "then", "elif", "else", "while", "until", "do", "coproc" };

static struct shell_command *parse_list(struct parser *parser, char closer);

bool shell_has_metacharacters(const char *text)
{
    for (; *text; text++)
        if (iscntrl((unsigned char)*text) || strchr(";|&><$`(){}\\", *text))
            return true;
    return false;
}

bool shell_is_assignment(const char *word)
{
    size_t name = strspn(word, NAME_CHARACTERS);

    return name && !isdigit((unsigned char)word[0]) && (word[name] == '=' || str_starts(word + name, "+="));
}

static bool take(struct parser *parser, const char *text)
{
    if (!str_starts(parser->at, text))
        return false;
    parser->at += strlen(text);
    return true;
}

/* strchr() finds the final NUL too, so the end of the line ends a word. */
static bool ends_word(char c)
{
    return strchr(WORD_ENDS, c) != NULL;
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
    return str_starts(parser->at, keyword) && ends_word(parser->at[strlen(keyword)]) && take(parser, keyword);
}

static void skip_blanks(struct parser *parser)
{
    do
        parser->at += strspn(parser->at, BLANKS);
    while (take(parser, "\\\n"));
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
}

/* Skips to the `close` that matches an `open` just read. */
static void skip_balanced(struct parser *parser, char open, char close)
{
    for (size_t depth = 1; depth && *parser->at; parser->at++) {
        if (*parser->at == open)
            depth++;
        else if (*parser->at == close)
            depth--;
    }
}

static void drop_here_documents(struct parser *parser)
{
    while (parser->document_count)
        free(parser->documents[--parser->document_count].delimiter);
    free(parser->documents);
    parser->documents = NULL;
}

static void add_part(struct shell_command *command, enum shell_role role, struct shell_command *commands)
{
    struct shell_part *part = xcalloc(1, sizeof(*part));

    *part = (struct shell_part){ command->parts, role, command->words.count, commands };
    command->parts = part;
}

static void read_substitution(struct parser *parser, struct word *word)
{
    add_part(word->command, word->role, parse_list(parser, ')'));
    buf_add_str(&word->text, SHELL_UNKNOWN);
}

static void read_backquoted(struct parser *parser, struct word *word)
{
    AUTO_BUF struct buf line = { 0 };

    while (*parser->at && !take(parser, "`")) {
        if (parser->at[0] == '\\' && parser->at[1] && strchr("`\\$", parser->at[1]))
            parser->at++;
        buf_add_char(&line, *parser->at++);
    }
    struct parser inner = { .at = buf_str(&line), .home = parser->home, .depth = parser->depth };

    add_part(word->command, word->role, parse_list(&inner, '\0'));
    buf_add_str(&word->text, SHELL_UNKNOWN);
    drop_here_documents(&inner);
    parser->too_deep |= inner.too_deep;
}

static const char *variable_value(const struct parser *parser, const char *name, size_t length)
{
    if (length == strlen("HOME") && str_starts(name, "HOME") && parser->home)
        return parser->home;
    return length == strlen("PWD") && str_starts(name, "PWD") ? "." : SHELL_UNKNOWN;
}

/* What follows a dollar sign. */
static void read_expansion(struct parser *parser, struct word *word)
{
    bool braced = take(parser, "{");
    const char *name = parser->at;
    size_t length = strspn(name, NAME_CHARACTERS);

    if (braced) {
        const char *rest = name + length;
        bool whole_value = rest[0] == '}' || str_starts(rest, ":?") || str_starts(rest, ":-");

        skip_balanced(parser, '{', '}');
        buf_add_str(&word->text, whole_value ? variable_value(parser, name, length) : SHELL_UNKNOWN);
        word->command->intricate |= rest[0] != '}';
    } else if (str_starts(parser->at, "((")) {
        parser->at++;
        skip_balanced(parser, '(', ')');
        buf_add_str(&word->text, SHELL_UNKNOWN);
        word->command->intricate = true;
    } else if (take(parser, "(")) {
        read_substitution(parser, word);
    } else if (length || (name[0] && strchr("@*#?$!-", name[0]))) {
        parser->at += length ? length : 1;
        buf_add_str(&word->text, variable_value(parser, name, length));
    } else {
        buf_add_char(&word->text, '$');
    }
}

/* What follows a backslash in $'...'. */
static char read_c_escape(struct parser *parser)
{
    static const char letters[] = "abefnrtv", values[] = "\a\b\033\f\n\r\t\v";
    bool hexadecimal = take(parser, "x");
    size_t digits = 0;
    char number[4] = "";

    while (digits < (hexadecimal ? 2U : 3U) && *parser->at &&
           strchr(hexadecimal ? "0123456789abcdefABCDEF" : "01234567", *parser->at))
        number[digits++] = *parser->at++;
    if (digits || hexadecimal || !*parser->at)
        return (char)strtol(number, NULL, hexadecimal ? 16 : 8);
    const char *escaped = parser->at++, *letter = strchr(letters, *escaped);

    return *(letter ? &values[letter - letters] : escaped);
}

static void read_single_quoted(struct parser *parser, struct word *word, bool c_escapes)
{
    while (*parser->at && *parser->at != '\'') {
        if (c_escapes && take(parser, "\\"))
            buf_add_char(&word->text, read_c_escape(parser));
        else
            buf_add_char(&word->text, *parser->at++);
    }
    word->command->intricate |= !take(parser, "'");
}

/* One character, escape or expansion. A backslash escapes only `escapable`, or anything if that is NULL. */
static void read_piece(struct parser *parser, struct word *word, const char *escapable)
{
    if (take(parser, "\\\n"))
        return;
    if (take(parser, "$")) {
        read_expansion(parser, word);
    } else if (take(parser, "`")) {
        read_backquoted(parser, word);
    } else {
        if (parser->at[0] == '\\' && parser->at[1] && (!escapable || strchr(escapable, parser->at[1])))
            parser->at++;
        buf_add_char(&word->text, *parser->at++);
    }
}

static void read_double_quoted(struct parser *parser, struct word *word)
{
    while (*parser->at && *parser->at != '"')
        read_piece(parser, word, "$`\"\\");
    word->command->intricate |= !take(parser, "\"");
}

static void expand_here_document(struct parser *parser, struct shell_command *command, const char *text)
{
    struct parser inner = { .at = text, .home = parser->home, .depth = parser->depth };
    /* Only a substitution that comes first is sure to stand where a command does. */
    struct word word = { .command = command, .role = SHELL_IN_INPUT };

    for (; *inner.at; word.role = SHELL_ASIDE)
        read_piece(&inner, &word, "$`\\");
    buf_add(&command->input, buf_str(&word.text), word.text.length);
    buf_free(&word.text);
    drop_here_documents(&inner);
    parser->too_deep |= inner.too_deep;
}

static void read_here_documents(struct parser *parser)
{
    for (size_t i = 0; i < parser->document_count; i++) {
        const struct here_document *document = &parser->documents[i];
        const char *start = parser->at, *end = start;

        for (bool ended = false; !ended && *parser->at; take(parser, "\n")) {
            const char *line = parser->at + strspn(parser->at, "\t");
            size_t length = strcspn(line, "\n");

            ended = strncmp(line, document->delimiter, length) == 0 && !document->delimiter[length];
            end = ended ? parser->at : line + length;
            parser->at = line + length;
        }
        AUTO_FREE char *text = xstrndup(start, (size_t)(end - start));

        if (document->expands)
            expand_here_document(parser, document->command, text);
        else
            buf_add_str(&document->command->input, text);
    }
    drop_here_documents(parser);
}

static bool at_process_substitution(const struct parser *parser)
{
    return str_starts(parser->at, "<(") || str_starts(parser->at, ">(");
}

static char *read_word(struct parser *parser, struct shell_command *command, enum shell_role role)
{
    struct word word = { .command = command, .role = role };

    if (at_process_substitution(parser)) {
        parser->at += 2;
        read_substitution(parser, &word);
    } else if (take(parser, "~")) {
        bool own = *parser->at == '/' || ends_word(*parser->at);

        buf_add_str(&word.text, own && parser->home ? parser->home : SHELL_UNKNOWN);
    }
    while (!ends_word(*parser->at)) {
        if (take(parser, "'"))
            read_single_quoted(parser, &word, false);
        else if (take(parser, "$'"))
            read_single_quoted(parser, &word, true);
        else if (take(parser, "\"") || take(parser, "$\""))
            read_double_quoted(parser, &word);
        else
            read_piece(parser, &word, NULL);
    }
    return buf_take(&word.text);
}

enum redirection {
    REDIRECT_INPUT,
    REDIRECT_OUTPUT,
    REDIRECT_DUPLICATE, /* An output, unless its target is a descriptor. */
    REDIRECT_HERE_DOCUMENT,
    REDIRECT_HERE_STRING,
};

static const struct {
    const char *symbol;
    enum redirection kind;
} redirections[] = {
    { "<<<", REDIRECT_HERE_STRING }, { "<<-", REDIRECT_HERE_DOCUMENT }, { "<<", REDIRECT_HERE_DOCUMENT },
    { "<>", REDIRECT_OUTPUT },       { "<&", REDIRECT_INPUT },          { "<", REDIRECT_INPUT },
    { "&>>", REDIRECT_OUTPUT },      { "&>", REDIRECT_OUTPUT },         { ">>", REDIRECT_OUTPUT },
    { ">|", REDIRECT_OUTPUT },       { ">&", REDIRECT_DUPLICATE },      { ">", REDIRECT_OUTPUT },
};

static bool read_redirection(struct parser *parser, struct shell_command *command)
{
    const char *symbol = parser->at + strspn(parser->at, "0123456789");
    size_t row = 0;

    if (!*symbol || !strchr("<>&", *symbol) || at_process_substitution(parser) ||
        (*symbol == '&' && symbol != parser->at))
        return false;
    while (row < ARRAY_LEN(redirections) && !str_starts(symbol, redirections[row].symbol))
        row++;
    if (row == ARRAY_LEN(redirections))
        return false;
    enum redirection kind = redirections[row].kind;

    parser->at = symbol + strlen(redirections[row].symbol);
    skip_blanks(parser);
    const char *start = parser->at;
    bool is_input = kind == REDIRECT_INPUT || kind == REDIRECT_HERE_STRING;
    AUTO_FREE char *target = read_word(parser, command, is_input ? SHELL_IN_INPUT : SHELL_ASIDE);

    if (kind == REDIRECT_HERE_DOCUMENT) {
        parser->documents = array_grow(parser->documents, parser->document_count, sizeof(*parser->documents));
        parser->documents[parser->document_count++] =
            (struct here_document){ xstrdup(target), strlen(target) == (size_t)(parser->at - start), command };
        command->intricate = true;
    } else if (kind == REDIRECT_HERE_STRING) {
        buf_format(&command->input, "%s\n", target);
    } else if (kind == REDIRECT_OUTPUT || (kind == REDIRECT_DUPLICATE && target[strspn(target, "0123456789-")])) {
        strlist_add(&command->outputs, target);
    }
    return true;
}

static bool take_leading_keyword(struct parser *parser)
{
    for (size_t i = 0; i < ARRAY_LEN(leading_keywords); i++)
        if (take_keyword(parser, leading_keywords[i]))
            return true;
    return false;
}

/* After a "(". */
static void read_parenthesis(struct parser *parser, struct shell_command *command)
{
    bool arithmetic = *parser->at == '(' && !command->words.count;

    skip_blanks(parser);
    if (take(parser, ")")) {
        strlist_free(&command->words); /* The name of a function, whose body comes next. */
        command->intricate = true;
    } else if (arithmetic || command->assignments.count) {
        skip_balanced(parser, '(', ')');
        command->intricate = true;
    } else {
        add_part(command, SHELL_SUBSHELL, parse_list(parser, ')'));
    }
}

static bool opens_case(const struct shell_command *command)
{
    return command->words.count == 3 && str_eq(command->words.items[0], "case");
}

/* Reads up to the operator or the end of the line that ends the command. */
static void read_command(struct parser *parser, struct shell_command *command)
{
    for (skip_blanks(parser); !opens_case(command); skip_blanks(parser)) {
        bool at_start = !command->words.count;

        if (read_redirection(parser, command) || (at_start && take_leading_keyword(parser)))
            continue;
        if (at_start && take_keyword(parser, "{"))
            add_part(command, SHELL_BRACES, parse_list(parser, '}'));
        else if (take(parser, "("))
            read_parenthesis(parser, command);
        else if (ends_word(*parser->at) && !at_process_substitution(parser))
            return;
        else if (at_start && shell_is_assignment(parser->at))
            strlist_take(&command->assignments, read_word(parser, command, SHELL_ASIDE));
        else
            strlist_take(&command->words, read_word(parser, command, SHELL_IN_WORD));
    }
}

static void skip_blank_lines(struct parser *parser)
{
    for (skip_blanks(parser); take(parser, "\n"); skip_blanks(parser))
        read_here_documents(parser);
}

/* The patterns of a `case` are not commands, and their ")" closes nothing. */
static void skip_case_patterns(struct parser *parser)
{
    skip_blank_lines(parser);
    if (take_keyword(parser, "esac"))
        return;
    parser->at += strcspn(parser->at, ")\n");
    take(parser, ")");
}

/* Reads the operator after `command`, and returns whether it is a pipe. */
static bool read_operator(struct parser *parser, struct shell_command *command, char closer)
{
    if (opens_case(command) || take(parser, ";;&") || take(parser, ";;") || take(parser, ";&")) {
        skip_case_patterns(parser);
        return false;
    }
    if (take(parser, "&&") || take(parser, "||") || take(parser, ";"))
        return false;
    if (take(parser, "|&") || take(parser, "|"))
        return true;
    command->intricate |= take(parser, "&") || (closer != ')' && take(parser, ")"));
    return false;
}

/* Reads commands up to and including `closer`, which is ')', '}' or the end of the line. */
static struct shell_command *parse_list(struct parser *parser, char closer)
{
    struct shell_command *first = NULL, **link = &first;
    bool piped = false;

    if (parser->depth > SHELL_NESTING_LIMIT) {
        parser->too_deep = true;
        parser->at += strlen(parser->at);
        return NULL;
    }
    parser->depth++;
    for (skip_blank_lines(parser); *parser->at; skip_blank_lines(parser)) {
        if ((closer == ')' && take(parser, ")")) || (closer == '}' && take_keyword(parser, "}")))
            break;
        struct shell_command *command = xcalloc(1, sizeof(*command));

        command->piped = piped;
        *link = command;
        link = &command->next;
        read_command(parser, command);
        piped = read_operator(parser, command, closer);
    }
    parser->depth--;
    return first;
}

int shell_parse(const char *line, const char *home, struct shell_command **ret)
{
    struct parser parser = { .at = line, .home = home };

    *ret = parse_list(&parser, '\0');
    drop_here_documents(&parser);
    return parser.too_deep ? -E2BIG : 0;
}

void shell_commands_free(struct shell_command **commands)
{
    while (*commands) {
        struct shell_command *command = *commands;

        *commands = command->next;
        for (struct shell_part *part = command->parts, *next; part; part = next) {
            next = part->next;
            shell_commands_free(&part->commands);
            free(part);
        }
        strlist_free(&command->assignments);
        strlist_free(&command->words);
        strlist_free(&command->outputs);
        buf_free(&command->input);
        free(command);
    }
}
