#include "cli/start.h"

#include <stdio.h>

#include "cli/output.h"
#include "common/buf.h"
#include "common/notice.h"
#include "hooks/own_paths.h"
#include "profile/profile.h"
#include "report/report.h"
#include "run/confine.h"

static int print_help(enum config_use use, const char *usage)
{
    AUTO_BUF struct buf help = { 0 };

    buf_format(&help, "%s\nOptions:\n", usage);
    config_describe_options(use, &help);
    return output_print(&help);
}

bool start_load(enum config_use use, char *const argv[], const char *usage, struct config *ret, int *ret_status)
{
    struct error kernel, error;
    bool can_confine = (use != CONFIG_FOR_RUN && use != CONFIG_FOR_MCP) || confine_check(&kernel) == 0;
    int result = config_load(use, argv, ret, &error);

    if (result == 0 && !ret->help && !ret->version)
        result = profile_configure(ret, &error);
    if (result == 0 && ret->is_whole_agent)
        own_paths_guard_settings(&(struct owner){ .agent = ret->coding_agent, .folder = ret->cwd }, ret);
    if ((use == CONFIG_FOR_RUN || use == CONFIG_FOR_MCP) && !ret->help && !ret->version) {
        /* The first mistake is the one to tell of. */
        int opened = report_open(ret, result == 0, result == 0 ? &error : &(struct error){ 0 });

        result = result ?: opened;
    }
    *ret_status = EXIT_SUCCESS;
    if (result == 0 && ret->help) {
        *ret_status = print_help(use, usage);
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
