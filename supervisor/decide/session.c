/* The life of struct session. */
#include <sys/eventfd.h>

#include "decide/decide.h"
#include "decide/denials.h"
#include "undo/journal.h"

int session_open(const struct config *config, bool for_run, struct terminal *terminal, struct session *ret,
                 struct error *error)
{
    *ret = (struct session){ .config = config, .denials = denials_new(config->quiet) };
    ret->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (ret->stop_fd < 0)
        return error_set(error, -errno, "cannot make an event descriptor: %s", strerror(errno));

    int result = for_run ? ledger_open(config, &ret->ledger, error) : 0;
    if (result == 0)
        result = places_open(config, for_run, &ret->places, error);
    if (result < 0)
        return result;
    if (ret->ledger)
        places_add_ledger(ret->places, ledger_path(ret->ledger));
    ret->gate = gate_new(config, terminal, ret->ledger);
    ret->workspace = workspace_open(config, ret->places);
    ret->journal = for_run ? journal_new(config, ret->workspace) : NULL;
    return workspace_check(ret->workspace, error);
}

void session_free(struct session *session)
{
    if (session->gate)
        gate_free(session->gate);
    journal_free(session->journal);
    if (session->workspace)
        workspace_free(session->workspace);
    if (session->places)
        places_free(session->places);
    ledger_free(session->ledger);
    denials_free(session->denials);
    fd_close(&session->stop_fd);
}
