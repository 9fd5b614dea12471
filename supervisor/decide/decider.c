/* The life of struct decider. */
#include <fcntl.h>
#include <sys/eventfd.h>

#include "decide/command.h"
#include "decide/decide.h"
#include "decide/denials.h"
#include "report/report.h"
#include "undo/journal.h"

/* Only this call's own processes can be kept from the file, not those that the session's other calls left running. */
static int close_off_report(struct decider *decider, const char *path, struct error *error)
{
    AUTO(resolved_close) struct resolved file;
    struct path_facts facts = { 0 };

    resolved_init(&file);
    if (decider->config->session && resolve_path(&(struct caller){ 0 }, AT_FDCWD, path, LOOKUP_FOLLOW, &file) == 0) {
        places_describe(decider->places, FILE_WRITE, &file.target, &facts);
        if (command_is_writable(decider, &facts))
            return error_set(error, -EPERM,
                             "the session's other calls could write to the report %.512s: put it out of their bounds, "
                             "or use a pipe",
                             path);
    }
    places_add_ledger(decider->places, path);
    return 0;
}

int decider_open(const struct config *config, bool for_run, struct terminal *terminal, struct decider *ret,
                 struct error *error)
{
    *ret = (struct decider){ .config = config, .denials = denials_new(config->quiet) };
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
    if (report_path() && (result = close_off_report(ret, report_path(), error)) < 0)
        return result;
    ret->gate = gate_new(config, terminal, ret->ledger);
    ret->workspace = workspace_open(config, ret->places);
    ret->journal = for_run ? journal_new(config, ret->workspace) : NULL;
    return workspace_check(ret->workspace, error);
}

void decider_free(struct decider *decider)
{
    if (decider->gate)
        gate_free(decider->gate);
    journal_free(decider->journal);
    if (decider->workspace)
        workspace_free(decider->workspace);
    if (decider->places)
        places_free(decider->places);
    ledger_free(decider->ledger);
    denials_free(decider->denials);
    fd_close(&decider->stop_fd);
}
