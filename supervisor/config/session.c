#include "config/session.h"

#include "config/roots.h"
#include "session/info.h"

int loader_set_session_owner(struct loader *loader, const struct given *given)
{
    long pid = given->text[strspn(given->text, "0123456789")] ? 0 : strtol(given->text, NULL, 10);

    if (pid <= 0 || pid > INT_MAX)
        return error_set(loader->error, -EINVAL, "expected the id of a process, not \"%.64s\"", given->text);
    if (!loader->config->session)
        return error_set(loader->error, -EINVAL, "there is no session to own: give --session NAME too");
    loader->config->session_owner = (pid_t)pid;
    return 0;
}

int loader_find_workspace(struct loader *loader, const char *option, bool may_lack)
{
    struct config *config = loader->config;
    const char *inherited = roots_variable("PEGG_SESSION");
    AUTO_SESSION_INFO struct session_info info = { 0 };

    if (!config->session && inherited && (loader->use == CONFIG_FOR_RUN || loader->use == CONFIG_FOR_CHECK))
        config->session = xstrdup(inherited);
    if (config->session && session_check_name(config->session, loader->error) < 0)
        return -EINVAL;
    AUTO_CLOSE int dir = config->session ? session_find(config->pegg_home, config->session, &info) : -1;
    if (dir >= 0 && !option && !roots_variable("PEGG_WORKSPACE"))
        option = info.workspace;
    if (roots_find_workspace(config, option, may_lack, loader->error) < 0)
        return -EINVAL;
    if (dir < 0 || str_eq(config->workspace, info.workspace))
        return 0;
    return error_set(loader->error, -EINVAL,
                     "the workspace of the session %s is %s, not %s: use another name, or end it with `pegg-run "
                     "sessions stop %s`",
                     config->session, info.workspace, config->workspace, config->session);
}
