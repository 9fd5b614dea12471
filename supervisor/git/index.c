#include "git/index.h"

#include <endian.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "common/hash_keyed.h"

#define MAX_ID_SIZE 32
#define ALIGNMENT 8 /* Of an entry, before version 4. */
#define STAT_SIZE 40
#define MODE_OFFSET 24
#define MODE_SUBMODULE 0160000
#define FLAG_NAME_LENGTH 0x0fff
#define FLAG_STAGE 0x3000
#define FLAG_EXTENDED 0x4000
#define FLAG_INTENT_TO_ADD 0x2000

/* The id of an entry that holds no file's content. */
#define NO_CONTENT 0

static const struct hash_key digest_key;

struct git_index_entry {
    uint64_t name; /* Hashed. */
    uint64_t id;
};

struct reader {
    const struct git_index_source *source;
    FILE *file;
    long left; /* Bytes before the checksum. */
    bool failed;
    bool digests; /* An entry's id then stands for its mode and flags too. */
    uint32_t version;
    char name[PATH_MAX];
    size_t name_length;
    struct git_index files; /* In the file's order, which a split index counts by. */
    struct git_index *folders;
};

/* Never 0, which marks a free place in the table. */
static uint64_t name_hash(const char *name, size_t length, bool is_folder)
{
    return (hash_secret(name, length) + 2 * is_folder) | 1;
}

static void append(struct git_index *list, struct git_index_entry entry)
{
    list->entries = array_grow(list->entries, list->count, sizeof(entry));
    list->entries[list->count++] = entry;
}

/* Past the end these give zeros and set `failed`. */
static void take(struct reader *reader, void *into, size_t size)
{
    reader->left -= (long)size;
    if (reader->left < 0 || (fread_unlocked)(into, 1, size, reader->file) != size) {
        reader->failed = true;
        memset(into, 0, size);
    }
}

static uint8_t take_byte(struct reader *reader)
{
    int c = --reader->left < 0 ? EOF : getc_unlocked(reader->file);

    reader->failed |= c == EOF;
    return c == EOF ? 0 : (uint8_t)c;
}

static uint64_t take_number(struct reader *reader, size_t size)
{
    uint64_t number = 0;

    while (size--)
        number = number << 8 | take_byte(reader);
    return number;
}

static void skip(struct reader *reader, long size)
{
    reader->left -= size;
    reader->failed |= size < 0 || reader->left < 0 || fseek(reader->file, size, SEEK_CUR) < 0;
}

/* How much of the last name a version 4 entry starts with. */
static size_t take_kept_length(struct reader *reader)
{
    uint8_t c = take_byte(reader);
    size_t dropped = c & 0x7f;

    while (c & 0x80 && dropped < PATH_MAX) {
        c = take_byte(reader);
        dropped = (dropped + 1) << 7 | (c & 0x7f);
    }
    reader->failed |= dropped > reader->name_length;
    return reader->failed ? 0 : reader->name_length - dropped;
}

static size_t common_length(const char *a, const char *b, size_t limit)
{
    size_t length = 0;

    while (limit - length >= sizeof(uint64_t) && memcmp(a + length, b + length, sizeof(uint64_t)) == 0)
        length += sizeof(uint64_t);
    while (length < limit && a[length] == b[length])
        length++;
    return length;
}

/* Reads the next name, whose length its flags gave, over the last one. Returns how many bytes they share. */
static size_t take_name(struct reader *reader, size_t stated, size_t padding)
{
    size_t kept = reader->version == 4 ? take_kept_length(reader) : 0, known = stated > kept ? stated - kept : 0;
    char rest[PATH_MAX + ALIGNMENT];

    take(reader, rest, known + 1 + padding);
    size_t shared = kept + common_length(reader->name + kept, rest, MIN(known, reader->name_length - kept));
    memcpy(reader->name + kept, rest, known);
    /* The flags stop counting at 4,095, and no path here can be longer. */
    reader->failed |= rest[known] != 0;
    reader->name_length = kept + known;
    return shared;
}

static void take_entry(struct reader *reader)
{
    long start = reader->left;
    uint8_t fixed[STAT_SIZE + MAX_ID_SIZE];
    const char *name = reader->name;
    uint32_t mode;

    take(reader, fixed, STAT_SIZE + reader->source->id_size);
    memcpy(&mode, fixed + MODE_OFFSET, sizeof(mode));
    mode = be32toh(mode);
    uint64_t flags = take_number(reader, 2);
    uint64_t more_flags = flags & FLAG_EXTENDED ? take_number(reader, 2) : 0;
    size_t stated = flags & FLAG_NAME_LENGTH, size = (size_t)(start - reader->left) + stated + 1;
    size_t shared = take_name(reader, stated, reader->version < 4 ? -size % ALIGNMENT : 0),
           length = reader->name_length;

    if (reader->source->visit && !reader->failed) {
        reader->name[length] = '\0';
        reader->source->visit(name, mode == MODE_SUBMODULE, reader->source->visit_context);
    }
    if (reader->digests) {
        uint64_t staged[] = { git_id_prefix(fixed + STAT_SIZE), mode, flags & FLAG_STAGE, more_flags };

        append(&reader->files, (struct git_index_entry){ length ? hash_keyed(digest_key, name, length) : 0,
                                                         hash_keyed(digest_key, staged, sizeof(staged)) });
        return;
    }
    for (const char *slash = name + shared; (slash = memchr(slash, '/', (size_t)(name + length - slash))); slash++)
        append(reader->folders, (struct git_index_entry){ .name = name_hash(name, (size_t)(slash - name), true) });
    if (mode == MODE_SUBMODULE)
        append(reader->folders, (struct git_index_entry){ .name = name_hash(name, length, true) });

    bool has_content = (S_ISREG(mode) || S_ISLNK(mode)) && !(more_flags & FLAG_INTENT_TO_ADD);
    append(&reader->files, (struct git_index_entry){ name_hash(name, length, false),
                                                     has_content ? git_id_prefix(fixed + STAT_SIZE) : NO_CONTENT });
}

static int take_entries(struct reader *reader)
{
    char signature[4];

    if (fseek(reader->file, 0, SEEK_END) < 0)
        return -EINVAL;
    reader->left = ftell(reader->file) - (long)reader->source->id_size;
    if (reader->left > GIT_INDEX_MAX_BYTES)
        return -EFBIG;
    if (fseek(reader->file, 0, SEEK_SET) < 0)
        return -EINVAL;

    take(reader, signature, sizeof(signature));
    reader->version = (uint32_t)take_number(reader, 4);
    if (memcmp(signature, "DIRC", sizeof(signature)) != 0 || reader->version < 2 || reader->version > 4)
        return -EINVAL;
    for (uint64_t count = take_number(reader, 4); count && !reader->failed; count--) {
        if (count + reader->files.count + reader->folders->count > GIT_INDEX_MAX_NAMES)
            return -EFBIG;
        take_entry(reader);
    }
    return reader->failed ? -EINVAL : 0;
}

/*
 * Applies one of a split index's EWAH bitmaps to the shared entries. Each set bit drops an entry, or with
 * `replacements` gives it the content of the next of those, whose own names are empty.
 */
static void apply_bitmap(struct reader *reader, struct git_index *shared, struct git_index *replacements)
{
    uint64_t position = 0, literals = 0;
    size_t replaced = 0;

    skip(reader, 4);
    for (uint64_t words = take_number(reader, 4); words && !reader->failed; words--) {
        uint64_t word = take_number(reader, 8), bits = word, end = position + 64;

        if (literals) {
            literals--;
        } else {
            bits = word & 1 ? UINT64_MAX : 0;
            end = position + 64 * (word >> 1 & UINT32_MAX);
            literals = word >> 33;
        }
        reader->failed |= end > shared->count + 64;
        for (; position < end && !reader->failed; position++) {
            if (!(bits >> position % 64 & 1))
                continue;
            reader->failed = position >= shared->count || (replacements && replaced >= replacements->count);
            if (!reader->failed)
                shared->entries[position].id = replacements ? replacements->entries[replaced++].id : NO_CONTENT;
        }
    }
    skip(reader, 4);
}

static int take_link(struct reader *reader, long end)
{
    static const char prefix[] = "sharedindex.";
    char name[sizeof(prefix) + 2 * MAX_ID_SIZE];
    char *hex = stpcpy(name, prefix);

    for (size_t i = 0; i < reader->source->id_size; i++)
        snprintf(hex + 2 * i, 3, "%02x", take_byte(reader));
    if (hex[strspn(hex, "0")] == '\0')
        return 0;

    struct reader shared = { .source = reader->source, .digests = reader->digests, .folders = reader->folders };
    shared.file = reader->source->open_shared ? reader->source->open_shared(name, reader->source->context) : NULL;
    if (!shared.file)
        return -EINVAL;
    int result = take_entries(&shared);
    fclose(shared.file);

    if (result == 0 && reader->left > end) {
        apply_bitmap(reader, &shared.files, NULL);
        apply_bitmap(reader, &shared.files, &reader->files);
    }
    for (size_t i = 0; result == 0 && i < shared.files.count; i++)
        append(&reader->files, shared.files.entries[i]);
    git_index_free(&shared.files);
    return result;
}

static int take_extensions(struct reader *reader)
{
    bool linked = false;

    while (reader->left >= 8 && !reader->failed) {
        char tag[5] = { 0 };

        take(reader, tag, 4);
        long size = (long)take_number(reader, 4), end = reader->left - size;
        if (str_eq(tag, "link") && !linked) {
            int result = take_link(reader, end);
            if (result < 0)
                return result;
            linked = true;
        } else if (!str_eq(tag, "sdir") && (tag[0] < 'A' || tag[0] > 'Z')) {
            return -EINVAL; /* Only extensions with a capital may be passed over. */
        }
        skip(reader, reader->left - end);
    }
    return reader->failed ? -EINVAL : 0;
}

/* The entry for `name`, or the free place where it would be. */
static struct git_index_entry *place_of(const struct git_index *table, uint64_t name)
{
    size_t at = (size_t)((name >> 32) * table->count >> 32);

    while (table->entries[at].name && table->entries[at].name != name)
        at = at + 1 < table->count ? at + 1 : 0;
    return &table->entries[at];
}

int git_index_read(const struct git_index_source *source, struct git_index *ret)
{
    AUTO(git_index_free) struct git_index folders = { 0 };
    struct reader reader = { .source = source, .file = source->file, .folders = &folders };
    int result = source->id_size <= MAX_ID_SIZE ? take_entries(&reader) : -EINVAL;

    *ret = (struct git_index){ 0 };
    if (result == 0)
        result = take_extensions(&reader);
    if (result < 0) {
        git_index_free(&reader.files);
        return result;
    }

    ret->count = (reader.files.count + folders.count) * 4 / 3 + 1;
    ret->entries = xcalloc(ret->count, sizeof(*ret->entries));
    for (size_t i = 0; i < reader.files.count; i++)
        if (reader.files.entries[i].id != NO_CONTENT)
            *place_of(ret, reader.files.entries[i].name) = reader.files.entries[i];
    for (size_t i = 0; i < folders.count; i++)
        *place_of(ret, folders.entries[i].name) = folders.entries[i];
    git_index_free(&reader.files);
    return 0;
}

uint64_t git_index_digest(const struct git_index_source *source)
{
    struct reader reader = {
        .source = source, .file = source->file, .digests = true, .folders = &(struct git_index){ 0 }
    };
    bool is_read = take_entries(&reader) == 0 && take_extensions(&reader) == 0;
    uint64_t sum = 0;

    /* A sum does not depend on how a split index shares the entries out. */
    for (size_t i = 0; i < reader.files.count; i++)
        if (reader.files.entries[i].name && reader.files.entries[i].id != NO_CONTENT)
            sum += hash_keyed(digest_key, &reader.files.entries[i], sizeof(struct git_index_entry));
    git_index_free(&reader.files);
    return is_read ? sum | 1 : 0;
}

void git_index_free(struct git_index *index)
{
    free(index->entries);
    *index = (struct git_index){ 0 };
}

static const struct git_index_entry *find(const struct git_index *index, const char *path, bool is_folder)
{
    const struct git_index_entry *entry =
        index->count ? place_of(index, name_hash(path, strlen(path), is_folder)) : NULL;

    return entry && entry->name ? entry : NULL;
}

bool git_index_has_file(const struct git_index *index, const char *path, uint64_t *ret_id)
{
    const struct git_index_entry *entry = find(index, path, false);

    *ret_id = entry ? entry->id : NO_CONTENT;
    return *ret_id != NO_CONTENT;
}

bool git_index_has_folder(const struct git_index *index, const char *path)
{
    return find(index, path, true) != NULL;
}
