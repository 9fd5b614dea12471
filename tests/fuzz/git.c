/* What git keeps on disk. The first byte chooses: an index, a config, or a pointer file. */
#include <endian.h>
#include <limits.h>

#include "common/path.h"
#include "git/folder.h"
#include "git/index.h"
#include "protect/harmless.h"
#include "protect/harmless_keys.h"
#include "tests/fuzz/fuzz.h"

#define SHARED_MARK "SHARED"

enum {
    ID_SIZE = 20,
    STAT_SIZE = 40,
    MODE_AT = 24,
};

static FILE *open_shared(const char *name, void *context)
{
    const struct input *shared = context;

    REQUIRE(str_starts(name, "sharedindex.") && !strchr(name, '/'));
    return shared->length ? fmemopen((void *)shared->bytes, shared->length, "r") : NULL;
}

static int read_index(struct input main, struct input shared, size_t id_size, struct git_index *ret)
{
    struct git_index_source source = { fmemopen((void *)main.bytes, main.length, "r"), id_size, open_shared,
                                       .context = &shared };

    REQUIRE(source.file);
    int result = git_index_read(&source, ret);

    fclose(source.file);
    return result;
}

/* After the index, SHARED_MARK may start the one that it builds on. */
static void check_any_index(struct input input, size_t id_size)
{
    const char *mark = memmem(input.bytes, input.length, SHARED_MARK, strlen(SHARED_MARK));
    AUTO(git_index_free) struct git_index index = { 0 };
    struct input main = input, shared = { 0 };

    if (mark) {
        main.length = (size_t)(mark - input.bytes);
        shared = (struct input){ mark + strlen(SHARED_MARK), input.length - main.length - strlen(SHARED_MARK) };
    }
    int result = read_index(main, shared, id_size, &index);

    REQUIRE(result == 0 || ((result == -EINVAL || result == -EFBIG) && index.count == 0));
    REQUIRE(index.count <= 2 * input.length);
}

/* In version 4, with the names left whole. */
static void add_entry(struct buf *file, const char *name, size_t last_length)
{
    uint8_t fixed[STAT_SIZE + ID_SIZE] = { [MODE_AT + 2] = 0x81, [MODE_AT + 3] = 0xa4, [STAT_SIZE] = 1 };
    uint16_t flags = htobe16((uint16_t)strlen(name));

    buf_add(file, fixed, sizeof(fixed));
    buf_add(file, &flags, sizeof(flags));
    if (last_length >= 0x80)
        buf_add_char(file, (char)(0x80 | ((last_length >> 7) - 1)));
    buf_add_char(file, (char)(last_length & 0x7f));
    buf_add(file, name, strlen(name) + 1);
}

/* An index of the input's lines has each of them and its folder, and no other name. */
static void check_written_index(struct input input)
{
    AUTO(git_index_free) struct git_index index = { 0 };
    AUTO_STRLIST struct strlist names = { 0 };
    AUTO_BUF struct buf file = { 0 };
    uint64_t id;

    while (input.length)
        strlist_take(&names, input_text(&input, '\n'));
    buf_add(&file, (uint32_t[]){ htobe32(0x44495243), htobe32(4), htobe32((uint32_t)names.count) }, 12);
    for (size_t i = 0; i < names.count; i++) {
        if (strlen(names.items[i]) >= PATH_MAX || str_ends(names.items[i], "/"))
            return;
        add_entry(&file, names.items[i], i ? strlen(names.items[i - 1]) : 0);
    }
    buf_add(&file, (char[ID_SIZE]){ 0 }, ID_SIZE);
    REQUIRE(read_index((struct input){ file.data, file.length }, (struct input){ 0 }, ID_SIZE, &index) == 0);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *other = xformat("%s\n", names.items[i]);
        char *slash = strrchr(names.items[i], '/');

        REQUIRE(git_index_has_file(&index, names.items[i], &id) && !git_index_has_file(&index, other, &id));
        if (slash) {
            *slash = '\0';
            REQUIRE(git_index_has_folder(&index, names.items[i]));
        }
    }
}

static void add_quoted(struct buf *out, const char *text, const char *end)
{
    buf_add_char(out, '"');
    for (; text < end; text++) {
        if (strchr("\"\\\n", *text))
            buf_add_char(out, '\\');
        buf_add(out, *text == '\n' ? "n" : text, 1);
    }
    buf_add_char(out, '"');
}

static void add_setting(struct buf *out, const struct git_setting *setting)
{
    const char *name = setting->name, *first = strchr(name, '.'), *last = strrchr(name, '.');

    if (first) {
        buf_format(out, "[%.*s%s", (int)(first - name), name, first == last ? "" : " ");
        if (first != last)
            add_quoted(out, first + 1, last);
        buf_add_char(out, ']');
    }
    buf_format(out, "%s%s", last ? last + 1 : name, setting->value ? "=" : "");
    if (setting->value)
        add_quoted(out, setting->value, setting->value + strlen(setting->value));
    buf_add_char(out, '\n');
}

static bool is_harmless(enum protected_kind kind, const struct buf *before, const struct buf *after)
{
    struct error why = { "" };
    bool harmless =
        git_change_is_harmless(NULL, &(struct git_change){ kind, "/nonexistent/.git/file", before, after }, &why);

    REQUIRE(harmless || why.text[0]);
    return harmless;
}

/* Settings survive being written out, and a command is never harmless, whatever stands before it. */
static void check_config(const struct buf *text)
{
    AUTO_GIT_CONFIG struct git_config config = { 0 };
    AUTO_GIT_CONFIG struct git_config again = { 0 };
    AUTO_BUF struct buf written = { 0 };
    AUTO_BUF struct buf extended = { 0 };
    bool all_harmless = true;

    buf_format(&extended, "%s\n\n[core]\npager = program\n", buf_str(text));
    REQUIRE(!is_harmless(PROTECTED_GIT_CONFIG, text, &extended));
    if (git_config_parse(buf_str(text), text->length, &config) < 0) {
        REQUIRE(!is_harmless(PROTECTED_GIT_CONFIG, &written, text));
        return;
    }
    for (size_t i = 0; i < config.count; i++)
        all_harmless &=
            git_setting_is_harmless(&config.settings[i]) || str_eq(config.settings[i].name, "core.worktree");
    if (!git_config_get(&config, "core.worktree"))
        REQUIRE(is_harmless(PROTECTED_GIT_CONFIG, &written, text) == all_harmless);

    for (size_t i = 0; i < config.count; i++)
        add_setting(&written, &config.settings[i]);
    REQUIRE(git_config_parse(buf_str(&written), written.length, &again) == 0 && again.count == config.count);
    for (size_t i = 0; i < config.count; i++) {
        const struct git_setting *was = &config.settings[i], *is = &again.settings[i];

        REQUIRE(str_eq(was->name, is->name) && !was->value == !is->value);
        REQUIRE(!was->value || str_eq(was->value, is->value));
    }
    REQUIRE(is_harmless(PROTECTED_GIT_CONFIG, text, &written));
}

static void check_pointers(const struct buf *text)
{
    static const struct buf empty;
    AUTO_FREE char *target = git_pointer_resolve("/", buf_str(text), "gitdir: ");
    AUTO_FREE char *cleaned = target ? path_clean("/", target) : NULL;
    AUTO_FREE char *first_line = xstrndup(buf_str(text), strcspn(buf_str(text), "\n"));
    AUTO_BUF struct buf todo = { 0 };

    REQUIRE(!target || str_eq(target, cleaned));
    REQUIRE(!is_harmless(PROTECTED_GIT_COMMON_LINK, &empty, text));
    if (is_harmless(PROTECTED_GIT_STRATEGY, &empty, text))
        REQUIRE(text->length <= strlen(first_line) + 1 && (!first_line[0] || git_strategy_is_built_in(first_line)));
    buf_format(&todo, "%s\nexec program\n", buf_str(text));
    REQUIRE(!is_harmless(PROTECTED_GIT_TODO, &empty, &todo));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = { (const char *)data, size };
    uint8_t choice = input_byte(&input);
    AUTO_BUF struct buf text = { 0 };

    buf_add(&text, input.bytes, input.length);
    if (choice == 'i' || choice == 'I')
        check_any_index(input, choice == 'i' ? ID_SIZE : 32);
    else if (choice == 'n')
        check_written_index(input);
    else if (choice == 'p')
        check_pointers(&text);
    else
        check_config(&text);
    return 0;
}
