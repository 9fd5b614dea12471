#include "broker/calls.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/kernel.h"
#include "common/wire.h"

/* <linux/fs.h> clashes with libc's headers. */
#define IOCTL_CLONE _IOW(0x94, 9, int)
#define IOCTL_CLONE_RANGE _IOW(0x94, 13, uint64_t[4])
#define IOCTL_GET_FLAGS _IOR('f', 1, long)
#define IOCTL_FIEMAP _IOWR('f', 11, uint64_t[4])
#define IOCTL_GET_XATTR _IOR('X', 31, uint32_t[7])
#define IOCTL_ENTROPY_COUNT _IOR('R', 0, int)

#define NAMESPACES \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET)
#define IOPRIO_OF_PROCESS 1
#define SOCKET_TYPE 0xf

// clang-format off
#define BITS(index, bits, wanted) { ARG(index), MASKED_EQUAL, (uint32_t)(bits), (uint32_t)(wanted) }
#define IS(index, wanted) BITS(index, UINT32_MAX, wanted)
#define IS_NULL(index) { ARG(index), MASKED_EQUAL, UINT64_MAX, 0 }
#define NOT_NULL(index) { ARG(index), NOT_EQUAL, 0, 0 }

#define ALLOW(name) { SYS_##name, .handling = CALL_ALLOWED }
#define ALLOW_IF(name, ...) { SYS_##name, .handling = CALL_ALLOWED, .when = { __VA_ARGS__ } }
#define REFUSE(name, code) { SYS_##name, .title = #name, .error = (code) }
#define REFUSE_IF(name, code, ...) { SYS_##name, .title = #name, .error = (code), .when = { __VA_ARGS__ } }
#define REFUSE_UNSCOPED(name, code, ...) \
    { SYS_##name, .title = #name, .error = (code), .variant = FILTER_NO_SIGNAL_SCOPE, .when = { __VA_ARGS__ } }
#define BROKER(name, ...) { SYS_##name, .title = #name, .handling = CALL_BROKERED, .op = __VA_ARGS__ }
#define IOCTL(command) ALLOW_IF(ioctl, IS(1, command))
#define ON_ITSELF(name) ALLOW_IF(name, IS(0, 0)), BROKER(name, OP_AIM_AT_PROCESS, .data = ARG(0))
#define SIGNALS(name, operation) \
    BROKER(name, operation, .data = ARG(0), .variant = FILTER_NO_SIGNAL_SCOPE), ALLOW(name)
#define AT .dir = ARG(0), .path = ARG(1)

const struct call call_table[] = {
    /* Names and files. An O_PATH descriptor grants nothing. */
    ALLOW_IF(openat, BITS(2, O_PATH, O_PATH)),
    ALLOW_IF(openat, BITS(2, ~WIRE_MARKED_FLAGS, O_DIRECTORY), IS(5, WIRE_MARK)),
    BROKER(openat,       OP_OPEN,      AT, .flags = ARG(2), .mode = ARG(3)),
    REFUSE(openat2, ENOSYS), /* Its flags are in memory. */
    BROKER(faccessat,    OP_ACCESS,    AT, .mode = ARG(2)),
    BROKER(faccessat2,   OP_ACCESS,    AT, .mode = ARG(2), .flags = ARG(3)),
    ALLOW_IF(getdents64, IS(5, WIRE_MARK)),
    BROKER(getdents64,   OP_LIST,      .dir = ARG(0), .data = ARG(1)),
    BROKER(execve,       OP_EXEC,      .path = ARG(0), .data = ARG(1)),
    BROKER(execveat,     OP_EXEC,      AT, .data = ARG(2), .flags = ARG(4)),
    BROKER(unlinkat,     OP_REMOVE,    AT, .flags = ARG(2)),
    BROKER(renameat,     OP_RENAME,    AT, .dir2 = ARG(2), .path2 = ARG(3)),
    BROKER(renameat2,    OP_RENAME,    AT, .dir2 = ARG(2), .path2 = ARG(3), .flags = ARG(4)),
    BROKER(linkat,       OP_LINK,      AT, .dir2 = ARG(2), .path2 = ARG(3), .flags = ARG(4)),
    BROKER(symlinkat,    OP_SYMLINK,   .path2 = ARG(0), .dir = ARG(1), .path = ARG(2)),
    BROKER(mkdirat,      OP_MKDIR,     AT, .mode = ARG(2)),
    BROKER(mknodat,      OP_MKNOD,     AT, .mode = ARG(2)),
    BROKER(truncate,     OP_TRUNCATE,  .path = ARG(0), .data = ARG(1)),
    BROKER(fchmod,       OP_CHMOD,     .dir = ARG(0), .mode = ARG(1)),
    BROKER(fchmodat,     OP_CHMOD,     AT, .mode = ARG(2)),
    BROKER(fchmodat2,    OP_CHMOD,     AT, .mode = ARG(2), .flags = ARG(3)),
    BROKER(fchown,       OP_CHOWN,     .dir = ARG(0), .data = ARG(1)),
    BROKER(fchownat,     OP_CHOWN,     AT, .data = ARG(2), .flags = ARG(4)),
    BROKER(utimensat,    OP_SET_TIMES, AT, .data = ARG(2), .flags = ARG(3), .form = FORM_TIMESPECS),
    BROKER(setxattr,     OP_SET_XATTR, .path = ARG(0), .path2 = ARG(1), .data = ARG(2)),
    BROKER(lsetxattr,    OP_SET_XATTR, .path = ARG(0), .path2 = ARG(1), .data = ARG(2),
                                       .implied_flags = AT_SYMLINK_NOFOLLOW),
    BROKER(fsetxattr,    OP_SET_XATTR, .dir = ARG(0), .path2 = ARG(1), .data = ARG(2)),
    BROKER(removexattr,  OP_REMOVE_XATTR, .path = ARG(0), .path2 = ARG(1)),
    BROKER(lremovexattr, OP_REMOVE_XATTR, .path = ARG(0), .path2 = ARG(1), .implied_flags = AT_SYMLINK_NOFOLLOW),
    BROKER(fremovexattr, OP_REMOVE_XATTR, .dir = ARG(0), .path2 = ARG(1)),
    BROKER(umask,        OP_UMASK,     .mode = ARG(0)),
#ifdef __x86_64__
    ALLOW_IF(open, BITS(1, O_PATH, O_PATH)),
    BROKER(open,         OP_OPEN,      .path = ARG(0), .flags = ARG(1), .mode = ARG(2)),
    BROKER(creat,        OP_OPEN,      .path = ARG(0), .mode = ARG(1), .implied_flags = O_CREAT | O_WRONLY | O_TRUNC),
    BROKER(access,       OP_ACCESS,    .path = ARG(0), .mode = ARG(1)),
    BROKER(unlink,       OP_REMOVE,    .path = ARG(0)),
    BROKER(rmdir,        OP_REMOVE,    .path = ARG(0), .implied_flags = AT_REMOVEDIR),
    BROKER(rename,       OP_RENAME,    .path = ARG(0), .path2 = ARG(1)),
    BROKER(link,         OP_LINK,      .path = ARG(0), .path2 = ARG(1)),
    BROKER(symlink,      OP_SYMLINK,   .path2 = ARG(0), .path = ARG(1)),
    BROKER(mkdir,        OP_MKDIR,     .path = ARG(0), .mode = ARG(1)),
    BROKER(mknod,        OP_MKNOD,     .path = ARG(0), .mode = ARG(1)),
    BROKER(chmod,        OP_CHMOD,     .path = ARG(0), .mode = ARG(1)),
    BROKER(chown,        OP_CHOWN,     .path = ARG(0), .data = ARG(1)),
    BROKER(lchown,       OP_CHOWN,     .path = ARG(0), .data = ARG(1), .implied_flags = AT_SYMLINK_NOFOLLOW),
    BROKER(utime,        OP_SET_TIMES, .path = ARG(0), .data = ARG(1), .form = FORM_UTIMBUF),
    BROKER(utimes,       OP_SET_TIMES, .path = ARG(0), .data = ARG(1), .form = FORM_TIMEVALS),
    BROKER(futimesat,    OP_SET_TIMES, AT, .data = ARG(2), .form = FORM_TIMEVALS),
    BROKER(getdents,     OP_LIST,      .dir = ARG(0), .data = ARG(1), .form = FORM_OLD_DIRENT),
    REFUSE(uselib, ENOSYS),
#endif
    REFUSE(setxattrat, ENOSYS), REFUSE(removexattrat, ENOSYS), REFUSE(getxattrat, ENOSYS), REFUSE(listxattrat, ENOSYS),
    REFUSE(file_getattr, ENOSYS), REFUSE(file_setattr, ENOSYS),
    REFUSE(name_to_handle_at, EOPNOTSUPP), REFUSE(open_by_handle_at, EPERM),

    /* What a name's metadata says is no secret. */
    ALLOW(newfstatat), ALLOW(fstat), ALLOW(statx), ALLOW(statfs), ALLOW(fstatfs), ALLOW(readlinkat), ALLOW(getcwd),
    ALLOW(chdir), ALLOW(fchdir), ALLOW(getxattr), ALLOW(lgetxattr), ALLOW(fgetxattr), ALLOW(listxattr),
    ALLOW(llistxattr), ALLOW(flistxattr), ALLOW(inotify_init1), ALLOW(inotify_add_watch), ALLOW(inotify_rm_watch),

    /* Descriptors give what they were opened for. */
    ALLOW(read), ALLOW(write), ALLOW(readv), ALLOW(writev), ALLOW(pread64), ALLOW(pwrite64), ALLOW(preadv),
    ALLOW(pwritev), ALLOW(preadv2), ALLOW(pwritev2), ALLOW(lseek), ALLOW(close), ALLOW(close_range), ALLOW(dup),
    ALLOW(dup3), ALLOW(pipe2), ALLOW(sendfile), ALLOW(splice), ALLOW(tee), ALLOW(vmsplice), ALLOW(copy_file_range),
    ALLOW(ftruncate), ALLOW(fallocate), ALLOW(flock), ALLOW(fsync), ALLOW(fdatasync), ALLOW(sync), ALLOW(syncfs),
    ALLOW(sync_file_range), ALLOW(fadvise64), ALLOW(readahead), ALLOW(cachestat), ALLOW(memfd_create),
    ALLOW(ppoll), ALLOW(pselect6), ALLOW(epoll_create1), ALLOW(epoll_ctl), ALLOW(epoll_pwait), ALLOW(epoll_pwait2),
    ALLOW(eventfd2), ALLOW(signalfd4), ALLOW(timerfd_create), ALLOW(timerfd_settime), ALLOW(timerfd_gettime),
    ALLOW(io_setup), ALLOW(io_destroy), ALLOW(io_submit), ALLOW(io_cancel), ALLOW(io_getevents), ALLOW(io_pgetevents),
    REFUSE(io_uring_setup, ENOSYS), REFUSE(io_uring_enter, ENOSYS), REFUSE(io_uring_register, ENOSYS),
    BROKER(fcntl, OP_AIM_AT_PROCESS, .data = ARG(2), .when = { IS(1, F_SETOWN) }, .variant = FILTER_NO_SIGNAL_SCOPE),
    REFUSE_UNSCOPED(fcntl, EPERM, IS(1, F_SETOWN_EX)),
    /* A terminal sends its foreground group the signal of one's choice, and the keeper can block all but these. */
    REFUSE_UNSCOPED(fcntl, EPERM, IS(1, F_SETSIG), IS(2, SIGKILL)),
    REFUSE_UNSCOPED(fcntl, EPERM, IS(1, F_SETSIG), IS(2, SIGSTOP)),
    /* A lease makes others' opens wait, the supervisor's too. This is the answer of a filesystem without them. */
    REFUSE_IF(fcntl, EINVAL, IS(1, F_SETLEASE)), REFUSE_IF(fcntl, EINVAL, IS(1, KERNEL_F_SETDELEG)),
    ALLOW(fcntl),

    /* Other ioctls change a file through a read-only descriptor, or type into the terminal. */
    IOCTL(TCGETS), IOCTL(TCSETS), IOCTL(TCSETSW), IOCTL(TCSETSF), IOCTL(TCGETS2), IOCTL(TCSETS2), IOCTL(TCSETSW2),
    IOCTL(TCSETSF2), IOCTL(TCSBRK), IOCTL(TCXONC), IOCTL(TCFLSH), IOCTL(TIOCGWINSZ), IOCTL(TIOCSWINSZ),
    IOCTL(TIOCGPGRP), IOCTL(TIOCSPGRP), IOCTL(TIOCGSID), IOCTL(TIOCSCTTY), IOCTL(TIOCNOTTY), IOCTL(TIOCGPTN),
    IOCTL(TIOCSPTLCK), IOCTL(TIOCGPTPEER), IOCTL(TIOCPKT), IOCTL(TIOCSIG), IOCTL(TIOCOUTQ), IOCTL(TIOCGETD),
    IOCTL(FIONREAD), IOCTL(FIONBIO), IOCTL(FIOASYNC), IOCTL(FIOCLEX), IOCTL(FIONCLEX),
    IOCTL(IOCTL_CLONE), IOCTL(IOCTL_CLONE_RANGE), IOCTL(IOCTL_GET_FLAGS), IOCTL(IOCTL_FIEMAP), IOCTL(IOCTL_GET_XATTR),
    IOCTL(IOCTL_ENTROPY_COUNT), IOCTL(SIOCATMARK), IOCTL(SIOCGIFNAME), IOCTL(SIOCGIFCONF), IOCTL(SIOCGIFFLAGS),
    IOCTL(SIOCGIFADDR), IOCTL(SIOCGIFDSTADDR), IOCTL(SIOCGIFBRDADDR), IOCTL(SIOCGIFNETMASK), IOCTL(SIOCGIFMTU),
    IOCTL(SIOCGIFHWADDR), IOCTL(SIOCGIFINDEX),
    REFUSE(ioctl, ENOTTY),

    /* Sockets. sendmsg's address counts only on a datagram socket, and ops/net/sockets.c says who gets one. */
    BROKER(socket,     OP_SOCKET,     .data = ARG(0)),
    ALLOW_IF(socketpair, IS(0, AF_UNIX), BITS(1, SOCKET_TYPE, SOCK_STREAM)),
    ALLOW_IF(socketpair, IS(0, AF_UNIX), BITS(1, SOCKET_TYPE, SOCK_SEQPACKET)),
    BROKER(socketpair, OP_SOCKETPAIR, .data = ARG(0)),
    BROKER(connect,    OP_CONNECT,    .dir = ARG(0), .data = ARG(1)),
    BROKER(bind,       OP_BIND,       .dir = ARG(0), .data = ARG(1)),
    BROKER(listen,     OP_LISTEN,     .dir = ARG(0), .data = ARG(1)),
    REFUSE_IF(sendto, EOPNOTSUPP, BITS(3, MSG_FASTOPEN, MSG_FASTOPEN)),
    ALLOW_IF(sendto, BITS(3, MSG_FASTOPEN, 0), IS_NULL(4)),
    BROKER(sendto,     OP_SEND_TO,    .dir = ARG(0), .data = ARG(1), .flags = ARG(3)),
    REFUSE_IF(sendmsg, EOPNOTSUPP, BITS(2, MSG_FASTOPEN, MSG_FASTOPEN)), ALLOW(sendmsg),
    REFUSE_IF(sendmmsg, EOPNOTSUPP, BITS(3, MSG_FASTOPEN, MSG_FASTOPEN)), ALLOW(sendmmsg),
    BROKER(recvfrom, OP_RECEIVE_FROM, .dir = ARG(0), .data = ARG(4), .when = { NOT_NULL(4), IS(3, 0) },
           .variant = FILTER_LIMITED_LOOKUPS),
    ALLOW(recvfrom),
    BROKER(recvmsg, OP_RECEIVE_MESSAGE, .dir = ARG(0), .data = ARG(1), .when = { IS(2, 0) },
           .variant = FILTER_LIMITED_LOOKUPS),
    ALLOW(recvmsg),
    /* A source route or a routing header sends packets to an address that connect never saw. */
    REFUSE_IF(setsockopt, EPERM, IS(1, IPPROTO_IP), IS(2, IP_OPTIONS)),
    REFUSE_IF(setsockopt, EPERM, IS(1, IPPROTO_IPV6), IS(2, IPV6_RTHDR)),
    REFUSE_IF(setsockopt, EPERM, IS(1, IPPROTO_IPV6), IS(2, IPV6_2292PKTOPTIONS)),
    /* It puts off the connection until a send, whose address we do not see. */
    REFUSE_IF(setsockopt, EOPNOTSUPP, IS(1, IPPROTO_TCP), IS(2, TCP_FASTOPEN_CONNECT)),
    ALLOW(setsockopt), ALLOW(getsockopt), ALLOW(accept), ALLOW(accept4), ALLOW(recvmmsg), ALLOW(shutdown),
    BROKER(getsockname, OP_SOCKET_NAME, .dir = ARG(0), .data = ARG(1), .variant = FILTER_LIMITED_LOOKUPS),
    ALLOW(getsockname), ALLOW(getpeername),

    /* Processes. Landlock keeps ptrace, and the calls that check for it, inside the run. */
    ALLOW_IF(clone, BITS(0, NAMESPACES, 0)), REFUSE(clone, EPERM),
    REFUSE(clone3, ENOSYS), /* Its flags are in memory. */
    ALLOW_IF(unshare, BITS(0, ~(CLONE_FS | CLONE_FILES | CLONE_SYSVSEM), 0)), REFUSE(unshare, EPERM),
    REFUSE_IF(prctl, 0, IS(0, PR_SET_DUMPABLE), IS_NULL(1)), /* We could no longer read its arguments. */
    ALLOW(prctl),
    /* Once our listener has closed, another could answer in its place. */
    REFUSE_IF(seccomp, EBUSY, IS(0, SECCOMP_SET_MODE_FILTER),
              BITS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_NEW_LISTENER)),
    ALLOW(seccomp),
    /* Brokered opens would bypass a program's own rules. */
    REFUSE(landlock_create_ruleset, EOPNOTSUPP), REFUSE(landlock_add_rule, EOPNOTSUPP),
    REFUSE(landlock_restrict_self, EOPNOTSUPP),
    ALLOW(exit), ALLOW(exit_group), ALLOW(wait4), ALLOW(waitid), ALLOW(set_tid_address), ALLOW(set_robust_list),
    ALLOW(get_robust_list), ALLOW(rseq), ALLOW(personality), ALLOW(getpid), ALLOW(getppid), ALLOW(gettid),
    ALLOW(getpgid), ALLOW(getsid), ALLOW(setsid), ALLOW(ptrace), ALLOW(process_vm_readv),
    ALLOW(process_vm_writev), ALLOW(kcmp), ALLOW(pidfd_getfd), ALLOW(getrusage), ALLOW(times),
    ALLOW(getrlimit), ALLOW(setrlimit), ALLOW(getpriority), ALLOW(ioprio_get), ALLOW(sched_yield),
    ALLOW(sched_getaffinity), ALLOW(sched_getparam), ALLOW(sched_getscheduler), ALLOW(sched_getattr),
    ALLOW(sched_get_priority_max), ALLOW(sched_get_priority_min), ALLOW(sched_rr_get_interval), ALLOW(getcpu),
    /* Some kernels have a flag that prepares a process with no fork. */
    ALLOW_IF(pidfd_open, BITS(1, ~(O_NONBLOCK | KERNEL_PIDFD_THREAD), 0)), REFUSE(pidfd_open, EINVAL),
    ALLOW_IF(setpgid, IS(1, 0)),
    BROKER(setpgid, OP_JOIN_GROUP, .data = ARG(1), .variant = FILTER_NO_SIGNAL_SCOPE), ALLOW(setpgid),
    ON_ITSELF(prlimit64), ON_ITSELF(sched_setaffinity), ON_ITSELF(sched_setparam), ON_ITSELF(sched_setscheduler),
    ON_ITSELF(sched_setattr),
    BROKER(setpriority, OP_AIM_AT_PROCESS, .data = ARG(1), .when = { IS(0, PRIO_PROCESS) }),
    REFUSE(setpriority, EPERM),
    BROKER(ioprio_set, OP_AIM_AT_PROCESS, .data = ARG(1), .when = { IS(0, IOPRIO_OF_PROCESS) }),
    REFUSE(ioprio_set, EPERM),
    REFUSE(process_madvise, ENOSYS), REFUSE(process_mrelease, ENOSYS), REFUSE(rseq_slice_yield, ENOSYS),

    /* With no capability for it, these can only set the identity that the process already has. */
    ALLOW(getuid), ALLOW(geteuid), ALLOW(getgid), ALLOW(getegid), ALLOW(getresuid), ALLOW(getresgid), ALLOW(getgroups),
    ALLOW(setuid), ALLOW(setgid), ALLOW(setreuid), ALLOW(setregid), ALLOW(setresuid), ALLOW(setresgid),
    ALLOW(setfsuid), ALLOW(setfsgid), REFUSE(setgroups, EPERM),
    /* The kernel lets capset add nothing to the permitted set, and with no_new_privs neither does an exec. */
    ALLOW(capget), ALLOW(capset),

    /* Signals. */
    BROKER(rt_sigaction, OP_WATCH_CHILDREN, .data = ARG(1), .when = { IS(0, SIGCHLD), NOT_NULL(1) }),
    ALLOW(rt_sigaction),
    BROKER(kill, OP_KILL, .data = ARG(0), .variant = FILTER_IN_SESSION),
    BROKER(pidfd_send_signal, OP_SIGNAL_BY_PIDFD, .data = ARG(0), .variant = FILTER_IN_SESSION),
    SIGNALS(kill, OP_KILL), SIGNALS(tkill, OP_AIM_AT_PROCESS), SIGNALS(tgkill, OP_AIM_AT_PROCESS),
    SIGNALS(rt_sigqueueinfo, OP_AIM_AT_PROCESS), SIGNALS(rt_tgsigqueueinfo, OP_AIM_AT_PROCESS),
    REFUSE_UNSCOPED(pidfd_send_signal, ENOSYS, { 0 }), ALLOW(pidfd_send_signal),
    ALLOW(rt_sigprocmask), ALLOW(rt_sigreturn), ALLOW(rt_sigpending), ALLOW(rt_sigtimedwait), ALLOW(rt_sigsuspend),
    ALLOW(sigaltstack), ALLOW(restart_syscall),

    /* System V objects are shared by the whole machine, and so are message queues' names. */
    BROKER(shmget,     OP_IPC_GET, .data = ARG(0), .flags = ARG(2), .form = FORM_SHARED_MEMORY),
    BROKER(shmat,      OP_IPC_USE, .data = ARG(0), .form = FORM_SHARED_MEMORY),
    BROKER(shmctl, OP_IPC_CONTROL, .data = ARG(0), .flags = ARG(1), .form = FORM_SHARED_MEMORY),
    BROKER(semget,     OP_IPC_GET, .data = ARG(0), .flags = ARG(2), .form = FORM_SEMAPHORES),
    BROKER(semop,      OP_IPC_USE, .data = ARG(0), .form = FORM_SEMAPHORES),
    BROKER(semtimedop, OP_IPC_USE, .data = ARG(0), .form = FORM_SEMAPHORES),
    BROKER(semctl, OP_IPC_CONTROL, .data = ARG(0), .flags = ARG(2), .form = FORM_SEMAPHORES),
    BROKER(msgget,     OP_IPC_GET, .data = ARG(0), .flags = ARG(1), .form = FORM_MESSAGES),
    BROKER(msgsnd,     OP_IPC_USE, .data = ARG(0), .form = FORM_MESSAGES),
    BROKER(msgrcv,     OP_IPC_USE, .data = ARG(0), .form = FORM_MESSAGES),
    BROKER(msgctl, OP_IPC_CONTROL, .data = ARG(0), .flags = ARG(1), .form = FORM_MESSAGES),
    ALLOW(shmdt),
    REFUSE(mq_open, ENOSYS), REFUSE(mq_unlink, ENOSYS), REFUSE(mq_timedsend, ENOSYS), REFUSE(mq_timedreceive, ENOSYS),
    REFUSE(mq_notify, ENOSYS), REFUSE(mq_getsetattr, ENOSYS),

    /* Memory, time and what the system says of itself. */
    ALLOW(mmap), ALLOW(munmap), ALLOW(mprotect), ALLOW(mremap), ALLOW(brk), ALLOW(madvise), ALLOW(msync),
    ALLOW(mincore), ALLOW(mlock), ALLOW(mlock2), ALLOW(munlock), ALLOW(mlockall), ALLOW(munlockall), ALLOW(mseal),
    ALLOW(membarrier), ALLOW(mbind), ALLOW(set_mempolicy), ALLOW(get_mempolicy), ALLOW(set_mempolicy_home_node),
    ALLOW(pkey_alloc), ALLOW(pkey_free), ALLOW(pkey_mprotect), ALLOW(map_shadow_stack), ALLOW(remap_file_pages),
    ALLOW(futex), ALLOW(futex_waitv), ALLOW(futex_wake), ALLOW(futex_wait), ALLOW(futex_requeue), ALLOW(nanosleep),
    ALLOW(clock_nanosleep), ALLOW(clock_gettime), ALLOW(clock_getres), ALLOW(gettimeofday), ALLOW(getitimer),
    ALLOW(setitimer), ALLOW(timer_create), ALLOW(timer_settime), ALLOW(timer_gettime), ALLOW(timer_getoverrun),
    ALLOW(timer_delete), ALLOW(getrandom), ALLOW(uname), ALLOW(sysinfo),
    REFUSE(userfaultfd, ENOSYS), REFUSE(memfd_secret, ENOSYS), REFUSE(migrate_pages, ENOSYS),
    REFUSE(move_pages, ENOSYS),

    /* The machine's own business. */
    REFUSE(mount, EPERM), REFUSE(umount2, EPERM), REFUSE(pivot_root, EPERM), REFUSE(chroot, EPERM),
    REFUSE(setns, EPERM), REFUSE(open_tree, ENOSYS), REFUSE(open_tree_attr, ENOSYS), REFUSE(move_mount, ENOSYS),
    REFUSE(fsopen, ENOSYS), REFUSE(fsconfig, ENOSYS), REFUSE(fsmount, ENOSYS), REFUSE(fspick, ENOSYS),
    REFUSE(mount_setattr, ENOSYS), REFUSE(statmount, ENOSYS), REFUSE(listmount, ENOSYS), REFUSE(listns, ENOSYS),
    REFUSE(bpf, ENOSYS), REFUSE(perf_event_open, ENOSYS), REFUSE(add_key, ENOSYS), REFUSE(request_key, ENOSYS),
    REFUSE(keyctl, ENOSYS), REFUSE(fanotify_init, ENOSYS), REFUSE(fanotify_mark, ENOSYS), REFUSE(quotactl, ENOSYS),
    REFUSE(quotactl_fd, ENOSYS), REFUSE(lsm_get_self_attr, ENOSYS), REFUSE(lsm_set_self_attr, ENOSYS),
    REFUSE(lsm_list_modules, ENOSYS), REFUSE(acct, ENOSYS), REFUSE(swapon, ENOSYS), REFUSE(swapoff, ENOSYS),
    REFUSE(reboot, ENOSYS), REFUSE(syslog, ENOSYS), REFUSE(vhangup, ENOSYS), REFUSE(sethostname, ENOSYS),
    REFUSE(setdomainname, ENOSYS), REFUSE(settimeofday, ENOSYS), REFUSE(clock_settime, ENOSYS),
    REFUSE(adjtimex, ENOSYS), REFUSE(clock_adjtime, ENOSYS), REFUSE(init_module, ENOSYS), REFUSE(finit_module, ENOSYS),
    REFUSE(delete_module, ENOSYS), REFUSE(kexec_load, ENOSYS), REFUSE(kexec_file_load, ENOSYS),
    REFUSE(lookup_dcookie, ENOSYS), REFUSE(nfsservctl, ENOSYS), REFUSE(fchroot, ENOSYS), REFUSE(cell_create, ENOSYS),
    REFUSE(cell_configure, ENOSYS), REFUSE(cell_info, ENOSYS), REFUSE(cell_open, ENOSYS), REFUSE(cell_kill, ENOSYS),
    REFUSE(pidfd_configure, ENOSYS),

#ifdef __x86_64__
    /* Older forms of allowed calls, and x86's own. */
    ALLOW(stat), ALLOW(lstat), ALLOW(readlink), ALLOW(poll), ALLOW(select), ALLOW(pipe), ALLOW(dup2), ALLOW(pause),
    ALLOW(alarm), ALLOW(fork), ALLOW(vfork), ALLOW(getpgrp), ALLOW(time), ALLOW(epoll_create), ALLOW(epoll_wait),
    ALLOW(inotify_init), ALLOW(signalfd), ALLOW(eventfd), ALLOW(arch_prctl),
    REFUSE(modify_ldt, ENOSYS), REFUSE(set_thread_area, ENOSYS), REFUSE(get_thread_area, ENOSYS), REFUSE(iopl, ENOSYS),
    REFUSE(ioperm, ENOSYS), REFUSE(ustat, ENOSYS), REFUSE(sysfs, ENOSYS), REFUSE(_sysctl, ENOSYS),
    REFUSE(create_module, ENOSYS), REFUSE(get_kernel_syms, ENOSYS), REFUSE(query_module, ENOSYS),
    REFUSE(getpmsg, ENOSYS), REFUSE(putpmsg, ENOSYS), REFUSE(afs_syscall, ENOSYS), REFUSE(tuxcall, ENOSYS),
    REFUSE(security, ENOSYS), REFUSE(vserver, ENOSYS), REFUSE(epoll_ctl_old, ENOSYS), REFUSE(epoll_wait_old, ENOSYS),
    /* Made by the kernel's trampolines for a tracer outside the run; they fail when called from anywhere else. */
    ALLOW(uretprobe), ALLOW(uprobe),
#endif
};
// clang-format on

const size_t call_count = sizeof(call_table) / sizeof(call_table[0]);

const struct call *call_find(int number)
{
    for (size_t i = 0; i < call_count; i++)
        if (call_table[i].number == number && call_table[i].handling == CALL_BROKERED)
            return &call_table[i];
    return NULL;
}
