/* State in the first formats, written from this file's own copy of their layout. Nothing here may follow the product.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdalign.h>
#include <sys/stat.h>

#include "tests/e2e/hidden/project.h"

#define STATE "@home@/.pegg/state/v1/"

enum {
    NAME = 1,
    CONTENT = 2,
};

struct old_record {
    uint64_t inode, runs;
    int64_t until;
    uint32_t birth;
    uint16_t links;
    uint8_t marks, creator;
};

static uint64_t old_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static uint64_t old_hash(const void *bytes, size_t length)
{
    uint64_t hash = old_mix(0x243f6a8885a308d3, length);

    for (size_t at = 0; at <= length; at += 8) {
        uint64_t word = 0;

        memcpy(&word, (const char *)bytes + at, length - at < 8 ? length - at : 8);
        hash = old_mix(hash, word);
    }
    return old_mix(hash, 0);
}

static uint64_t old_text_hash(const char *text)
{
    return old_hash(text, strlen(text));
}

/* With `until` the file's last change. */
static struct old_record record_of(const struct world *world, const char *name)
{
    alignas(struct file_handle) char space[sizeof(struct file_handle) + MAX_HANDLE_SZ];
    struct file_handle *handle = (struct file_handle *)space;
    struct statx st;
    int mount;

    cr_assert_eq(statx(AT_FDCWD, world_path(world, name), 0, STATX_BASIC_STATS | STATX_BTIME, &st), 0);
    int64_t born = st.stx_mask & STATX_BTIME ? st.stx_btime.tv_sec * 1000000000 + st.stx_btime.tv_nsec : 0;
    uint64_t birth = born ? old_hash(&born, 8) : st.stx_dev_major << 20 ^ st.stx_dev_minor;

    handle->handle_bytes = MAX_HANDLE_SZ;
    if (name_to_handle_at(AT_FDCWD, world_path(world, name), handle, &mount, 0) == 0)
        birth = old_hash(handle->f_handle, handle->handle_bytes) ^ old_hash(&born, 8);
    return (struct old_record){ .inode = st.stx_ino,
                                .birth = (uint32_t)birth,
                                .until = st.stx_ctime.tv_sec * 1000000000 + st.stx_ctime.tv_nsec };
}

static void put(int fd, const void *bytes, size_t length, off_t place)
{
    cr_assert_eq(pwrite(fd, bytes, length, place), (ssize_t)length);
}

static void put_record(int fd, struct old_record record)
{
    off_t place = 8192 + (off_t)(old_hash(&record.inode, 8) % 128) * 512;

    for (uint64_t inode; pread(fd, &inode, 8, place) == 8 && inode;)
        place += 32;
    put(fd, &record, 32, place);
}

static void write_old_table(const struct world *world)
{
    const char *path = TEXT(STATE "made/%016" PRIx64, old_text_hash(world->workspace));
    struct old_record retired = record_of(world, "retired.log"), in_slot = record_of(world, "in-slot.log"),
                      edited = record_of(world, "edited.log"), link = record_of(world, "link");
    const uint64_t link_name[] = { record_of(world, ".").inode, old_text_hash("link") };

    world_write(world, path, "pegg-run made 1");
    AUTO_CLOSE int fd = open(world_path(world, path), O_RDWR | O_CLOEXEC);
    put(fd, &in_slot.until, 8, 32 + 16 * 63);
    put(fd, world->workspace, strlen(world->workspace), 1056);
    put(fd, "", 1, 5151);

    retired.marks = in_slot.marks = edited.marks = NAME | CONTENT;
    in_slot.until = 1;
    in_slot.runs = UINT64_C(1) << 63;
    in_slot.creator = 64;
    edited.until--;
    link.inode = old_hash(link_name, 16) | UINT64_C(1) << 63;
    link.marks = NAME;
    put_record(fd, retired);
    put_record(fd, in_slot);
    put_record(fd, edited);
    put_record(fd, link);
}

Test(old_state, a_table_of_made_files_opens_whole)
{
    struct world *world = world_new(VARIANT_PLAIN);

    run_setup(world,
              "echo '*.log' >.gitignore; echo 1 >retired.log; echo 2 >in-slot.log; echo " CANARY " >edited.log; "
              "echo a >mine; ln mine link; mkdir -p " STATE "locks; printf '\\7\\0\\0\\0' >" STATE "locks/names");
    write_old_table(world);
    expect_clean(RUN(world, .shell = "cat *.log; echo 3 >new.log"), "2\n1\n");

    const struct run *run = RUN(world, .shell = "cat *.log edited.log; rm mine edited.log link *.log");
    expect_out(run, "2\n3\n1\n");
    cr_expect_str_eq(run_setup(world, "ls"), "edited.log\nmine\n");
}

/* The run left "#\n" in place of "x\n". Returns the pin's name. */
static const char *write_old_pin(const struct world *world, const char *file, bool sealed)
{
    const char *path = world_path(world, file), *name = TEXT("%016" PRIx64, old_text_hash(path));

    world_write(world, TEXT(STATE "pins/%s", name),
                TEXT("pegg-run pin 1\n%zu\n%s\n%d\n%" PRIu64 "\n1\n2\nx\n\n", strlen(path), path, sealed,
                     sealed ? old_text_hash("#\n") : 0));
    return name;
}

Test(old_state, pins_hold_until_the_user_edits)
{
    struct world *world = world_new(VARIANT_PLAIN);
    const char *line = "cat sealed/x killed/x moved/x edited/x";

    run_setup(world, "for d in sealed killed moved edited; do mkdir $d; echo '#' >$d/.gitignore; echo $d >$d/x; done; "
                     "echo '# mine' >edited/.gitignore");
    write_old_pin(world, "sealed/.gitignore", true);
    write_old_pin(world, "killed/.gitignore", false);
    write_old_pin(world, "edited/.gitignore", true);
    struct old_record moved = record_of(world, "moved");
    world_symlink(world, TEXT(STATE "pins/%" PRIx64 "-%" PRIx32 ".gitignore", moved.inode, moved.birth),
                  write_old_pin(world, "before/.gitignore", true));

    for (int i = 0; i < 2; i++)
        expect_out(RUN(world, .shell = line), "edited\n");
    run_setup(world, "for f in */.gitignore; do echo '# mine' >$f; done");
    expect_clean(RUN(world, .shell = line), "sealed\nkilled\nmoved\nedited\n");
}
