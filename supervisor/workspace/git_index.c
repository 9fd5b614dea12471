#include "workspace/git_index.h"

#include <endian.h>
#include <limits.h>
#include <sys/stat.h>

#define MAX_ID_SIZE 32
#define STAT_SIZE 40
#define MODE_OFFSET 24
#define MODE_SUBMODULE 0160000
#define FLAG_EXTENDED 0x4000
#define FLAG_INTENT_TO_ADD 0x2000

/* The id of an entry that holds no file's content. */
#define NO_CONTENT 0

/* FNV-1a: the hash of each folder's name falls out on the way to the file's. Whoever can make it collide can as well
 * write the entry itself. */
#define NAME_HASH_START UINT64_C(0xcbf29ce484222325)

struct git_index_entry {
    uint64_t name; /* A folder's is hashed with its trailing slash. */
    uint64_t id;
};

struct reader {
    const struct git_index_source *source;
    FILE *file;
    long left; /* Bytes before the checksum. */
    bool failed;
    uint32_t version;
    char name[PATH_MAX];
    size_t name_length;
    struct git_index files; /* In the file's order, which a split index counts by. */
    struct git_index *folders;
};

static uint64_t name_hash_add(uint64_t hash, char c)
{
    return (hash ^ (uint8_t)c) * UINT64_C(0x100000001b3);
}

static uint64_t name_hash(const char *name)
{
    uint64_t hash = NAME_HASH_START;

    for (; *name; name++)
        hash = name_hash_add(hash, *name);
    return hash;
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

/* Reads the next name over the last one, and returns how many bytes they share. */
static size_t take_name(struct reader *reader)
{
    size_t length = reader->version == 4 ? take_kept_length(reader) : 0;
    size_t shared = length;

    for (char c; (c = (char)take_byte(reader)); reader->name[length++] = c) {
        if (length == sizeof(reader->name)) {
            reader->failed = true;
            break;
        }
        shared += shared == length && length < reader->name_length && reader->name[length] == c;
    }
    reader->name_length = length;
    return shared;
}

static void take_entry(struct reader *reader)
{
    long start = reader->left;
    uint8_t fixed[STAT_SIZE + MAX_ID_SIZE];
    uint32_t mode;

    take(reader, fixed, STAT_SIZE + reader->source->id_size);
    memcpy(&mode, fixed + MODE_OFFSET, sizeof(mode));
    mode = be32toh(mode);
    bool extended = take_number(reader, 2) & FLAG_EXTENDED;
    bool announced = extended && take_number(reader, 2) & FLAG_INTENT_TO_ADD;
    size_t shared = take_name(reader);
    while (reader->version < 4 && (start - reader->left) % 8 && !reader->failed)
        take_byte(reader);

    uint64_t hash = NAME_HASH_START;
    for (size_t i = 0; i < reader->name_length; i++) {
        hash = name_hash_add(hash, reader->name[i]);
        if (reader->name[i] == '/' && i >= shared)
            append(reader->folders, (struct git_index_entry){ .name = hash });
    }
    if (mode == MODE_SUBMODULE)
        append(reader->folders, (struct git_index_entry){ .name = name_hash_add(hash, '/') });

    bool has_content = (S_ISREG(mode) || S_ISLNK(mode)) && !announced;
    append(&reader->files,
           (struct git_index_entry){ hash, has_content ? git_id_prefix(fixed + STAT_SIZE) : NO_CONTENT });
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

    struct reader shared = { .source = reader->source, .folders = reader->folders };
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

static int compare_names(const void *a, const void *b)
{
    const struct git_index_entry *left = a, *right = b;

    return (left->name > right->name) - (left->name < right->name);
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

    ret->entries = reader.files.entries;
    for (size_t i = 0; i < reader.files.count; i++) {
        if (reader.files.entries[i].id != NO_CONTENT)
            ret->entries[ret->count++] = reader.files.entries[i];
    }
    ret->entries = xresize(ret->entries, ret->count + folders.count + 1, sizeof(*ret->entries));
    for (size_t i = 0; i < folders.count; i++)
        ret->entries[ret->count++] = folders.entries[i];
    qsort(ret->entries, ret->count, sizeof(*ret->entries), compare_names);
    return 0;
}

void git_index_free(struct git_index *index)
{
    free(index->entries);
    *index = (struct git_index){ 0 };
}

static const struct git_index_entry *find(const struct git_index *index, uint64_t name)
{
    struct git_index_entry wanted = { .name = name };

    return index->count ? bsearch(&wanted, index->entries, index->count, sizeof(wanted), compare_names) : NULL;
}

bool git_index_has_file(const struct git_index *index, const char *path, uint64_t *ret_id)
{
    const struct git_index_entry *entry = find(index, name_hash(path));

    *ret_id = entry ? entry->id : NO_CONTENT;
    return *ret_id != NO_CONTENT;
}

bool git_index_has_folder(const struct git_index *index, const char *path)
{
    return find(index, name_hash_add(name_hash(path), '/')) != NULL;
}
