#include "secrets/lent.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "secrets/credentials.h"
#include "secrets/dotenv.h"
#include "secrets/placeholder.h"
#include "secrets/redact.h"

/* A dotenv file at the top of the workspace, read when it is first needed. */
struct source {
    const char *name;
    bool is_read;
    struct buf text;
    struct dotenv dotenv;
};

static void source_free(struct source *source)
{
    if (source->text.data)
        explicit_bzero(source->text.data, source->text.capacity);
    buf_free(&source->text);
    dotenv_free(&source->dotenv);
}

/* A run can make a link, and would have any file of the user's sent to the host. */
static int source_read(struct source *source, const char *workspace, struct error *error)
{
    AUTO_FREE char *path = path_join(workspace, source->name);
    AUTO_CLOSE int fd = or_errno(open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct dotenv_mistake mistake;
    struct stat st = { 0 };
    int result = fd < 0 ? fd : or_errno(fstat(fd, &st));

    source->is_read = true;
    if (result == -ENOENT || (result == 0 && !S_ISREG(st.st_mode)))
        return 0;
    if (result == -ELOOP || st.st_nlink > 1)
        return error_set(error, -ELOOP, "it is not set, and .env is a link, which a run could have made");
    /* A buffer that grew would leave copies behind. */
    buf_reserve(&source->text, (size_t)2 * DOTENV_MAX_BYTES);
    if (result < 0 || (result = fd_read_all(fd, DOTENV_MAX_BYTES, &source->text)) < 0)
        return error_set(error, result, "it is not set, and .env cannot be read: %s",
                         result == -EFBIG ? "it is over 256 KiB" : strerror(-result));
    if (dotenv_parse(&source->text, &source->dotenv, &mistake) < 0)
        return error_set(error, -EINVAL, "it is not set, and line %u of .env %s", mistake.line, mistake.what);
    return 0;
}

static bool loaders_agree_on(const struct dotenv_entry *entry)
{
    struct dotenv_span value = entry->value;

    return !entry->is_disputed && !memchr(value.start, '\\', value.length) &&
           (entry->quote == '\'' || !memchr(value.start, '$', value.length));
}

static int find_in_dotenv(const struct dotenv *dotenv, const char *name, struct dotenv_span *ret, struct error *error)
{
    const struct dotenv_entry *entry = dotenv_find(dotenv, dotenv->count, (struct dotenv_span){ name, strlen(name) });

    if (!entry)
        return error_set(error, -ENOENT, "it is not set in the environment or in the workspace's .env");
    for (const struct dotenv_entry *other;
         (other = dotenv_find(dotenv, (size_t)(entry - dotenv->entries), dotenv_alias(entry)));)
        entry = other;
    if (!loaders_agree_on(entry))
        return error_set(error, -EINVAL,
                         "loaders read its value in .env in different ways: put it in single quotes with no "
                         "backslash, or set it in the environment");
    *ret = entry->value;
    return 0;
}

static int check_value(struct dotenv_span value, struct error *error)
{
    if (!value.length)
        return error_set(error, -EINVAL, "its value is empty");
    /* A reply that held so short a text by chance would be changed. */
    if (value.length < LENT_VALUE_SHORTEST || value.length > LENT_VALUE_LONGEST)
        return error_set(error, -EINVAL, "its value must be %d to %d bytes long", LENT_VALUE_SHORTEST,
                         LENT_VALUE_LONGEST);
    for (size_t i = 0; i < value.length; i++)
        if (iscntrl((unsigned char)value.start[i]))
            return error_set(error, -EINVAL, "its value has a line end or another control character");
    if (memmem(value.start, value.length, PLACEHOLDER_MARK, strlen(PLACEHOLDER_MARK)))
        return error_set(error, -EINVAL, "its value is a placeholder, not the secret");
    return 0;
}

/* The keeper is a fork, and the command runs on the keeper's memory until its exec. */
static const char *keep_from_children(struct dotenv_span value)
{
    size_t size = value.length + 1;
    char *room = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (room == MAP_FAILED || madvise(room, size, MADV_WIPEONFORK) < 0 || madvise(room, size, MADV_DONTDUMP) < 0)
        out_of_memory();
    return memcpy(room, value.start, value.length);
}

static int load_one(const struct config *config, struct source *source, struct lent_secret *secret, struct error *error)
{
    const char *name = secret->credential->name, *set = getenv(name);
    struct dotenv_span value = { set ?: "", set ? strlen(set) : 0 };
    struct buf placeholder = { 0 };

    secret->is_from_dotenv = !set;
    if (!set && !source->is_read && config->workspace && source_read(source, config->workspace, error) < 0)
        return -EINVAL;
    if ((!set && find_in_dotenv(&source->dotenv, name, &value, error) < 0) || check_value(value, error) < 0)
        return -EINVAL;
    secret->value = keep_from_children(value);
    placeholder_add_token(&placeholder, name, secret->value, PLACEHOLDER_LONG);
    secret->placeholder = buf_take(&placeholder);
    redact_always(secret->value);
    return 0;
}

/* Vite and Next.js prefer .env.local to .env, and the environment to both: they would change keys without a word. */
static int check_not_overridden(const struct config *config, struct source *local, const struct lent_secret *secret,
                                struct error *error)
{
    struct dotenv_span name = { secret->credential->name, strlen(secret->credential->name) };

    if (!local->is_read)
        (void)source_read(local, config->workspace, &(struct error){ 0 });
    const struct dotenv_entry *entry = dotenv_find(&local->dotenv, local->dotenv.count, name);

    if (!entry || (entry->value.length == strlen(secret->value) && str_starts(entry->value.start, secret->value)))
        return 0;
    return error_set(error, -EINVAL, ".env and .env.local give it different values: export the one that you mean");
}

/* Whatever else hands the run the value would undo the lending. */
static int check_not_given(const struct config *config, const struct lent_secret *secret, struct error *error)
{
    const char *name = secret->credential->name;
    bool is_typed = config->line && strstr(config->line, secret->value);

    for (size_t i = 0; i < config->command.count; i++)
        is_typed |= strstr(config->command.items[i], secret->value) != NULL;
    if (is_typed)
        return error_set(error, -EINVAL,
                         "the command holds its value: leave $%s for the sandbox to expand, as in -c '...'", name);
    for (size_t i = 0; i < config->env.count; i++) {
        const char *given = config->env.items[i];
        int length = (int)strcspn(given, "=");

        if ((str_starts(given, name) && (size_t)length == strlen(name)) || strstr(given + length, secret->value))
            return error_set(error, -EINVAL, "--env %.*s or sandbox.env gives it to the run as well: drop one of them",
                             length, given);
    }
    return 0;
}

/* In place too, since `ps e` shows the environment that a process was started with. */
static void replace_in_environment(const struct lent *lent)
{
    for (char **entry = environ; *entry; entry++) {
        char *value = strchrnul(*entry, '='), *at = value;
        struct buf replaced = { 0 };

        if (!lent_held_in(lent, value))
            continue;
        buf_add(&replaced, *entry, (size_t)(value - *entry));
        while (*at) {
            const struct lent_secret *found = NULL;

            for (const struct lent_secret *secret = lent->items; secret < lent->items + lent->count; secret++)
                if (str_starts(at, secret->value) && (!found || strlen(secret->value) > strlen(found->value)))
                    found = secret;
            buf_add(&replaced, found ? found->placeholder : at, found ? strlen(found->placeholder) : 1);
            at += found ? strlen(found->value) : 1;
        }
        explicit_bzero(value, strlen(value));
        *entry = buf_take(&replaced);
    }
}

int lent_load(const struct config *config, struct lent *ret, struct error *error)
{
    AUTO(source_free) struct source source = { .name = ".env" }, local = { .name = ".env.local" };

    for (size_t i = 0; i < config->credentials.count; i++) {
        struct lent_secret secret = { .credential = &config->credentials.items[i] };
        struct error cause;
        int result = load_one(config, &source, &secret, &cause);

        if (result == 0) {
            ret->items = array_grow(ret->items, ret->count, sizeof(secret));
            ret->items[ret->count++] = secret;
            result = check_not_given(config, &secret, &cause);
        }
        if (result == 0 && secret.is_from_dotenv)
            result = check_not_overridden(config, &local, &secret, &cause);
        if (result < 0)
            return error_set(error, result, "cannot lend %s: %s",
                             credential_value(secret.credential->name) ? "a secret, only a variable's name"
                                                                       : secret.credential->name,
                             cause.text);
    }
    if (ret->count)
        replace_in_environment(ret);
    return 0;
}

const struct lent_secret *lent_find(const struct lent *lent, const char *name)
{
    for (size_t i = 0; i < lent->count; i++)
        if (str_eq(lent->items[i].credential->name, name))
            return &lent->items[i];
    return NULL;
}

const struct lent_secret *lent_held_in(const struct lent *lent, const char *text)
{
    for (size_t i = 0; i < lent->count; i++)
        if (strstr(text, lent->items[i].value))
            return &lent->items[i];
    return NULL;
}

void lent_add_npm_logins(const struct credential_list *credentials, const char *npmrc, struct buf *out)
{
    for (size_t length; *(npmrc += strspn(npmrc, " \t\r\n")); npmrc += length) {
        AUTO_FREE char *line = xstrndup(npmrc, length = strcspn(npmrc, "\r\n"));
        const char *equals = strchr(line, '='), *value = equals ? equals + 1 + strspn(equals + 1, " \"") : "";

        for (size_t i = 0; i < credentials->count && str_starts(line, "//") && !strchr(line, '@'); i++) {
            AUTO_FREE char *reference = xformat("${%s}", credentials->items[i].name);
            const char *rest = str_starts(value, reference) ? value + strlen(reference) : NULL;

            if (rest && !rest[strspn(rest, " \"")])
                buf_format(out, "\n%s\n", line);
        }
    }
}
