/* The half of proc/caller.h that reads and writes the caller's memory. */
#include <sys/uio.h>

#include "common/buf.h"
#include "proc/caller.h"

enum {
    PAGE = 4096,
    FIRST_READ = 256,
    STRINGS_LIMIT = 6 * 1024 * 1024, /* The most that the kernel lets an exec carry. */
};

/* One page of the caller's: the arguments of an exec mostly lie side by side. */
struct window {
    uint64_t start;
    bool loaded;
    char bytes[PAGE];
};

static int transferred(ssize_t done, size_t length)
{
    if (done < 0)
        return errno == EPERM ? -EACCES : -errno;
    return (size_t)done == length ? 0 : -EFAULT;
}

int caller_read(const struct caller *caller, uint64_t address, void *into, size_t length)
{
    struct iovec ours = { into, length }, theirs = { (void *)(uintptr_t)address, length };

    return transferred(process_vm_readv(caller->tid, &ours, 1, &theirs, 1, 0), length);
}

int caller_write(const struct caller *caller, uint64_t address, const void *bytes, size_t length)
{
    struct iovec ours = { (void *)bytes, length }, theirs = { (void *)(uintptr_t)address, length };

    return transferred(process_vm_writev(caller->tid, &ours, 1, &theirs, 1, 0), length);
}

int caller_read_string(const struct caller *caller, uint64_t address, char *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t step = PAGE - (size_t)((address + done) % PAGE);

        if (done == 0 && step > FIRST_READ)
            step = FIRST_READ;
        if (step > size - done)
            step = size - done;
        int result = caller_read(caller, address + done, into + done, step);
        if (result < 0)
            return result;
        if (memchr(into + done, '\0', step))
            return 0;
        done += step;
    }
    return -ENAMETOOLONG;
}

/* Points `*ret` at the bytes from `address` to the end of its page, and returns how many they are. */
static int window_at(const struct caller *caller, struct window *window, uint64_t address, const char **ret)
{
    uint64_t offset = address % PAGE;

    if (!window->loaded || window->start != address - offset) {
        int result = caller_read(caller, address - offset, window->bytes, PAGE);
        if (result < 0)
            return result;
        window->start = address - offset;
        window->loaded = true;
    }
    *ret = window->bytes + offset;
    return (int)(PAGE - offset);
}

static int read_pointer(const struct caller *caller, struct window *window, uint64_t address, uint64_t *ret)
{
    const char *bytes = NULL;
    int available = window_at(caller, window, address, &bytes);

    if (available < (int)sizeof(*ret))
        return caller_read(caller, address, ret, sizeof(*ret));
    memcpy(ret, bytes, sizeof(*ret));
    return 0;
}

static int read_text(const struct caller *caller, struct window *window, uint64_t address, struct buf *into)
{
    while (into->length < STRINGS_LIMIT) {
        const char *bytes = "";
        int available = window_at(caller, window, address + into->length, &bytes);

        if (available < 0)
            return available;
        size_t length = strnlen(bytes, (size_t)available);
        buf_add(into, bytes, length);
        if (length < (size_t)available)
            return 0;
    }
    return -E2BIG;
}

int caller_read_strings(const struct caller *caller, uint64_t address, struct strlist *ret)
{
    struct window pointers, texts;
    AUTO_BUF struct buf text = { 0 };

    pointers.loaded = texts.loaded = false;
    for (size_t total = 0; address; address += sizeof(uint64_t)) {
        uint64_t pointer = 0;
        int result = read_pointer(caller, &pointers, address, &pointer);

        if (result < 0 || !pointer)
            return result;
        buf_set_length(&text, 0);
        result = read_text(caller, &texts, pointer, &text);
        if (result < 0)
            return result;
        total += text.length + 1 + sizeof(pointer);
        if (total > STRINGS_LIMIT)
            return -E2BIG;
        strlist_add(ret, buf_str(&text));
    }
    return 0;
}
