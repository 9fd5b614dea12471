#include "facts/agent_files.h"

#include "common/file.h"
#include "common/path.h"
#include "facts/agent_names.h"
#include "secrets/agent_settings.h"
#include "secrets/settings_text.h"

/* A grant that names the file gives it whole. */
static bool is_filtered(const struct config *config, const struct target *target)
{
    return agent_names_settings(config, target, NULL) && target_exists(target) &&
           !policy_lifts_sandbox(&config->policy) && !strlist_has(&config->read_grants, target->path) &&
           !strlist_has(&config->write_grants, target->path);
}

bool agent_files_are_hidden_settings(struct workspace *workspace, const struct target *target)
{
    static const struct caller nobody;
    struct subject subject;
    enum grant named;

    if (!is_filtered(workspace->config, target) || subject_open(workspace, &nobody, target, &subject) < 0 ||
        !agent_names_settings(workspace->config, target, &subject.status))
        return false;
    struct hiding hiding = subject_hiding(&subject, FILE_READ, &named);
    return hiding.by == HIDDEN_BY_GITIGNORE && !hiding.also_secret;
}

/* Git would commit the copy in the place of the user's edit, so that takes more than a name that sounds secret. */
static bool is_for_git(struct workspace *workspace, const struct target *target, const char *text)
{
    return git_repo_has_content(workspace->repo, target) ||
           (git_repo_tracks(workspace->repo, target->path) && !agent_settings_have_key(text));
}

int agent_files_copy(struct workspace *workspace, const struct target *target, struct buf *out)
{
    AUTO_STRIPPING struct stripping stripping = { .passed = &workspace->config->env };
    AUTO_BUF struct buf text = { 0 }, stripped = { 0 };

    if (!is_filtered(workspace->config, target))
        return 0;
    int result = settings_read(fd_path(target->fd).text, &text);
    if (result < 0)
        return result;
    bool has_credential = agent_settings_strip(target->path, buf_str(&text), &stripped, &stripping);

    if (!agent_files_are_hidden_settings(workspace, target) &&
        (!has_credential || is_for_git(workspace, target, buf_str(&text))))
        return 0;
    if (!workspace->config->quiet)
        stripping_tell(&stripping, path_base(target->path));
    buf_add_str(out, buf_str(has_credential ? &stripped : &text));
    return 1;
}
