#include "proxy/confine.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <openssl/x509.h>
#include <sys/prctl.h>

#include "common/kernel.h"
#include "common/util.h"

/* Every right of Landlock's ABI 2. */
#define ALL_RIGHTS ((LANDLOCK_ACCESS_FS_REFER << 1) - 1)

/* The name service and the roots. Some files are named too, since they may be links to anywhere. */
static const char *const readable[] = {
    "/etc",
    "/etc/hosts",
    "/etc/resolv.conf",
    "/lib",
    "/lib64",
    "/mnt/wsl",
    "/nix/store",
    "/proc/self",
    "/run/NetworkManager",
    "/run/resolvconf",
    "/run/systemd/resolve",
    "/usr",
    "/var/lib/ca-certificates",
};

static void allow_reading(int ruleset, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = { LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR, fd };

    if (fd < 0 || syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0)
        return;
    rule.allowed_access = LANDLOCK_ACCESS_FS_READ_FILE;
    syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

/* The strictest that this kernel knows. */
static int new_ruleset(void)
{
    static const struct kernel_ruleset choices[] = {
        { .handled_access_fs = ALL_RIGHTS | LANDLOCK_ACCESS_FS_TRUNCATE,
          .scoped = LANDLOCK_SCOPE_SIGNAL | LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET },
        { .handled_access_fs = ALL_RIGHTS | LANDLOCK_ACCESS_FS_TRUNCATE },
        { .handled_access_fs = ALL_RIGHTS },
    };
    int ruleset = -1;

    for (size_t i = 0; ruleset < 0 && i < ARRAY_LEN(choices); i++)
        ruleset = or_errno(syscall(SYS_landlock_create_ruleset, &choices[i], sizeof(choices[i]), 0));
    return ruleset;
}

int proxy_confine(void)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
    AUTO_FREE char *folders = xstrdup(getenv("SSL_CERT_DIR") ?: "");
    AUTO_CLOSE int ruleset = new_ruleset();

    if (ruleset < 0)
        return ruleset;
    for (size_t i = 0; i < ARRAY_LEN(readable); i++)
        allow_reading(ruleset, readable[i]);
    allow_reading(ruleset, X509_get_default_cert_dir());
    allow_reading(ruleset, X509_get_default_cert_file());
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));)
        allow_reading(ruleset, folder);
    if (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return -errno;
    return or_errno(syscall(SYS_landlock_restrict_self, ruleset, 0));
}
