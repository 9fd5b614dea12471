#include "run/confine.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/vfs.h>

#include "common/kernel.h"
#include "common/wire.h"
#include "ops/address.h"
#include "proc/tree.h"
#include "run/filter.h"

#define FILTER_FLAGS (SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)

#define TO_RUN (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE)
#define TO_LIST LANDLOCK_ACCESS_FS_READ_DIR
#define TO_WRITE (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_TRUNCATE)
#define TO_MAKE_DEVICES (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)
#define TO_CHANGE_NAMES                                                                             \
    (LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR | \
     LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |    \
     LANDLOCK_ACCESS_FS_MAKE_SYM | LANDLOCK_ACCESS_FS_REFER)

enum {
    YAMA_ADMIN_ONLY = 2,
};

// clang-format off
static const struct rights {
    uint64_t broker;
    uint64_t sandbox;
} rights_of[] = {
    [PLACE_CONSULT]     = { LANDLOCK_ACCESS_FS_READ_FILE, 0 },
    [PLACE_SERVE]       = { LANDLOCK_ACCESS_FS_READ_FILE, 0 },
    [PLACE_READ]        = { LANDLOCK_ACCESS_FS_READ_FILE, TO_RUN },
    [PLACE_WRITE]       = { LANDLOCK_ACCESS_FS_READ_FILE | TO_WRITE | TO_CHANGE_NAMES, TO_RUN | TO_LIST },
    [PLACE_SERVE_WRITE] = { LANDLOCK_ACCESS_FS_READ_FILE | TO_WRITE | TO_CHANGE_NAMES, 0 },
};
// clang-format on

int confine_landlock_abi(void)
{
    int abi = or_errno(syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION));
    const char *given = getenv("PEGG_LANDLOCK_ABI");
    long limit = given && given[0] ? strtol(given, NULL, 10) : INT_MAX;

    return abi > limit && limit >= 0 ? (int)limit : abi;
}

bool confine_is_nested(void)
{
    /* Outside a sandbox an empty path is ENOENT, whatever the descriptor. The shim's openat would say so too. */
    AUTO_CLOSE int pipe = (int)syscall(SYS_openat, WIRE_PIPE_DIR, "", O_RDONLY | O_CLOEXEC);

    return pipe >= 0 || errno == EPERM || errno == EAGAIN;
}

static bool is_datagram_socket(int fd)
{
    int type = socket_option(fd, SO_TYPE);

    return type >= 0 && type != SOCK_STREAM && type != SOCK_SEQPACKET;
}

static long yama_scope(void)
{
    AUTO_CLOSE int fd = open("/proc/sys/kernel/yama/ptrace_scope", O_RDONLY | O_CLOEXEC);
    char digit = '0';

    return fd >= 0 && read(fd, &digit, 1) == 1 ? digit - '0' : 0;
}

static int check_landlock(struct error *error)
{
    int abi = confine_landlock_abi();

    if (abi == -EOPNOTSUPP && confine_is_nested())
        return error_set(error, -EBUSY,
                         "already inside a pegg-run sandbox, and the kernel allows a process one supervisor: "
                         "run the command directly, since the outer sandbox applies to it");
    if (abi == -EOPNOTSUPP)
        return error_set(error, abi, "Landlock is turned off: add \"landlock\" to the kernel's lsm= boot parameter");
    if (abi < 0)
        return error_set(error, abi,
                         "Landlock is not available (%s): it takes Linux 5.19 or later, and a container must allow "
                         "the landlock_* calls",
                         strerror(-abi));
    if (abi < LANDLOCK_ABI_NEEDED)
        return error_set(error, -ENOSYS, "Landlock ABI %d is too old: it takes ABI 2, from Linux 5.19", abi);
    return 0;
}

int confine_check(struct error *error)
{
    int result = check_landlock(error);

    if (result < 0)
        return result;
    /* With flags that it knows, the kernel gets as far as the missing program. */
    if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FILTER_FLAGS, NULL) == 0 || errno != EFAULT)
        return error_set(error, -ENOSYS,
                         "seccomp user notification is not available (%s): it takes Linux 5.19 or later, and a "
                         "container must allow the seccomp call",
                         strerror(errno));
    if (yama_scope() >= YAMA_ADMIN_ONLY)
        return error_set(
            error, -EPERM,
            "the supervisor may not read its children's memory: set the sysctl kernel.yama.ptrace_scope to 1");
    if (!tree_is_supported())
        return error_set(error, -ENOSYS, "/proc must be mounted, by a kernel built with CONFIG_PROC_CHILDREN");
    if (getauxval(AT_SECURE))
        return error_set(error, -EPERM, "must not be installed set-user-ID, set-group-ID or with capabilities");
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (is_datagram_socket(fd))
            return error_set(error, -EPERM, "descriptor %d is a datagram socket, which can send anywhere: use a pipe",
                             fd);
    return 0;
}

int confine_drop_capabilities(void)
{
    uint32_t kept =
        CAP_TO_MASK(CAP_CHOWN) | CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_FOWNER) | CAP_TO_MASK(CAP_FSETID);
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };

    if (syscall(SYS_capget, &header, sets) < 0)
        return -errno;
    if (!sets[0].permitted && !sets[1].permitted)
        return 0;
    /* An ordinary user's command would lose them at exec, and we must have no more than it has. */
    kept &= geteuid() == 0 ? sets[0].permitted : 0;
    sets[0] = (struct __user_cap_data_struct){ .effective = kept, .permitted = kept };
    sets[1] = (struct __user_cap_data_struct){ 0 };
    return or_errno(syscall(SYS_capset, &header, sets));
}

static int add_rule(int ruleset, int fd, uint64_t rights)
{
    struct landlock_path_beneath_attr rule = { .allowed_access = rights, .parent_fd = fd };

    if (!rights || syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0)
        return 0;
    /* A file takes no rights over names, and a pipe or a socket takes none at all. */
    if (errno == EINVAL && (rights & (TO_CHANGE_NAMES | TO_LIST)))
        return add_rule(ruleset, fd, rights & ~(TO_CHANGE_NAMES | TO_LIST));
    return errno == EBADFD ? 0 : -errno;
}

/*
 * A rule hangs on an inode, and 9p makes a new one whenever a file that nobody holds is looked up. Asking costs more
 * than holding, so every place is held until they take a quarter of the descriptors.
 */
static bool should_hold(int fd)
{
    static struct rlimit descriptors;
    struct statfs filesystem;

    if (!descriptors.rlim_cur)
        getrlimit(RLIMIT_NOFILE, &descriptors);
    return (rlim_t)fd < descriptors.rlim_cur / 4 || fstatfs(fd, &filesystem) < 0 || filesystem.f_type == V9FS_MAGIC;
}

static int add_place(const struct domains *domains, const char *path, struct rights rights, uint64_t handled)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);

    if (fd < 0)
        return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? -errno : 0;
    int result = add_rule(domains->broker, fd, rights.broker & handled);
    if (result == 0)
        result = add_rule(domains->sandbox, fd, rights.sandbox);
    if (should_hold(fd))
        (void)fd_take(&fd);
    return result;
}

static int new_ruleset(uint64_t handled, uint64_t scoped)
{
    struct kernel_ruleset ruleset = { .handled_access_fs = handled, .scoped = scoped };

    return or_errno(syscall(SYS_landlock_create_ruleset, &ruleset, sizeof(ruleset), 0));
}

static int new_scoped_ruleset(int abi, uint64_t handled)
{
    return abi < LANDLOCK_ABI_SCOPES
               ? -EINVAL
               : new_ruleset(handled, LANDLOCK_SCOPE_SIGNAL | LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET);
}

bool confine_can_scope_signals(void)
{
    AUTO_CLOSE int ruleset = new_scoped_ruleset(confine_landlock_abi(), TO_RUN);

    return ruleset >= 0;
}

int confine_build(const struct places *places, bool lifted, struct domains *ret, struct error *error)
{
    int abi = confine_landlock_abi();
    uint64_t handled = LANDLOCK_ACCESS_FS_READ_FILE | TO_WRITE | TO_CHANGE_NAMES | TO_MAKE_DEVICES;
    size_t count = 0;
    const struct place *list = places_list(places, &count);

    if (abi < LANDLOCK_ABI_TRUNCATE)
        handled &= ~LANDLOCK_ACCESS_FS_TRUNCATE;
    ret->broker = new_ruleset(handled, 0);
    ret->sandbox = new_scoped_ruleset(abi, handled | TO_RUN | TO_LIST);
    ret->scopes_signals = ret->sandbox >= 0;
    if (!ret->scopes_signals)
        ret->sandbox = new_ruleset(handled | TO_RUN | TO_LIST, 0);
    int result = ret->broker < 0 ? ret->broker : ret->sandbox < 0 ? ret->sandbox : 0;
    if (result == 0 && lifted)
        result = add_place(ret, "/", rights_of[PLACE_WRITE], handled);
    for (size_t i = 0; result == 0 && !lifted && i < count; i++)
        result = add_place(ret, list[i].path, rights_of[list[i].access], handled);
    return result < 0 ? error_set(error, result, "cannot set up Landlock: %s", strerror(-result)) : 0;
}

int confine_enter(int ruleset)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    return or_errno(syscall(SYS_landlock_restrict_self, ruleset, 0));
}

int confine_install_filter(unsigned variant)
{
    static struct sock_filter trapping[BPF_MAXINSNS];
    const struct filter *filter = &filters[variant % FILTER_VARIANTS];
    struct sock_fprog program = { filter->count, (struct sock_filter *)filter->steps };

    for (size_t i = 0; (variant & FILTER_TRAPS_REFUSALS) && i < filter->count; i++) {
        struct sock_filter step = filter->steps[i];
        bool refuses = step.code == (BPF_RET | BPF_K) && (step.k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO &&
                       (step.k & SECCOMP_RET_DATA);

        trapping[i] = refuses ? (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF) : step;
        program.filter = trapping;
    }
    return or_errno(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, FILTER_FLAGS, &program));
}
