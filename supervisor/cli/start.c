#include "cli/start.h"

#include <stdio.h>

#include "common/buf.h"
#include "common/notice.h"
#include "run/confine.h"

static void print_help(enum config_use use, const char *usage)
{
    AUTO_BUF struct buf options = { 0 };

    config_describe_options(use, &options);
    printf("%s\nOptions:\n%s", usage, buf_str(&options));
}

bool start_load(enum config_use use, char *const argv[], const char *usage, struct config *ret, int *ret_status)
{
    struct error kernel, error;
    bool can_confine = (use != CONFIG_FOR_RUN && use != CONFIG_FOR_MCP) || confine_check(&kernel) == 0;
    int result = config_load(use, argv, ret, &error);

    *ret_status = EXIT_SUCCESS;
    if (result == 0 && ret->help) {
        print_help(use, usage);
    } else if (result == 0 && ret->version) {
        puts("pegg-run " PEGG_VERSION);
    } else if (result < 0 || !can_confine) {
        /* Inside another sandbox the config may be unreadable too, but that is not the cause. */
        notice("%s", can_confine ? error.text : kernel.text);
        *ret_status = EXIT_CANNOT_START;
    } else {
        return true;
    }
    return false;
}
