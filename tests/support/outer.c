#include "tests/support/outer.h"

#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "common/util.h"

static const long docker_refuses[] = {
    SYS_add_key,     SYS_bpf,        SYS_io_uring_setup,    SYS_kcmp,
    SYS_keyctl,      SYS_mount,      SYS_open_by_handle_at, SYS_perf_event_open,
    SYS_pidfd_getfd, SYS_pivot_root, SYS_request_key,       SYS_setns,
    SYS_umount2,     SYS_unshare,    SYS_userfaultfd,
};

static const uint64_t docker_capabilities =
    1U << CAP_AUDIT_WRITE | 1U << CAP_CHOWN | 1U << CAP_DAC_OVERRIDE | 1U << CAP_FOWNER | 1U << CAP_FSETID |
    1U << CAP_KILL | 1U << CAP_MKNOD | 1U << CAP_NET_BIND_SERVICE | 1U << CAP_NET_RAW | 1U << CAP_SETFCAP |
    1U << CAP_SETGID | 1U << CAP_SETPCAP | 1U << CAP_SETUID | 1U << CAP_SYS_CHROOT;

int outer_refuse(long number, int error)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (uint32_t)error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = { ARRAY_LEN(code), code };

    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    return or_errno(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

int outer_like_docker(void)
{
    int result = outer_refuse(SYS_clone3, ENOSYS);

    for (size_t i = 0; result == 0 && i < ARRAY_LEN(docker_refuses); i++)
        result = outer_refuse(docker_refuses[i], EPERM);
    /* Root's next exec takes the bounding set as its capabilities. */
    for (int bit = 0; result == 0 && geteuid() == 0 && bit < 64; bit++) {
        if (!(docker_capabilities >> bit & 1) && prctl(PR_CAPBSET_READ, bit) == 1)
            result = or_errno(prctl(PR_CAPBSET_DROP, bit));
    }
    return result;
}
