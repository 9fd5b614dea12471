#include "undo/outside_change.h"

#include <fcntl.h>

#include "undo/writer.h"

/* A change that came later than this may as well be the user's, so undo takes it for a conflict. */
#define TOOL_ACTS_WITHIN_NS 2000000000

int outside_change_record(const struct config *config, const char *name, struct error *error)
{
    AUTO_FREE char *path = journal_folder(config);
    AUTO_CLOSE int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int file = openat(folder, name, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    AUTO(step_free) struct step step = { 0 };

    if (file < 0 && (folder < 0 || errno == ENOENT))
        return 0;
    int result = step_open(folder, name, &step) ?: step_read(&step, error);

    for (uint32_t i = 0; result == 0 && i < step.path_count; i++) {
        struct step_path *changed = &step.paths[i];

        result =
            file_state_at(changed->path, &changed->after)
                ?: writer_amend(path, name, (struct record){ RECORD_AFTER, .number = i + 1, .state = changed->after });
        changed->marks = 0;
        if (step_changed(&step, changed))
            step.head.flags &= ~(uint32_t)STEP_IS_EMPTY;
    }
    step.head.flags &= ~(uint32_t)STEP_AWAITS_TOOL;
    step.head.checksum = result == 0 ? step_head_checksum(&step.head, step.strings) : 0;
    if (result == 0 && pwrite(file, &step.head, sizeof(step.head), 0) < 0)
        result = -errno;
    return result < 0 ? error_set(error, result, "cannot record the change for undo: %s", strerror(-result)) : 0;
}

/* As the next step that met the path found it, or else as it is. */
static struct file_state state_after(struct step *step, const struct step *end, const char *name)
{
    struct file_state now = { 0 };

    for (struct step *next = step + 1; next < end; next++)
        for (size_t i = 0; step_read(next, &(struct error){ 0 }) == 0 && i < next->path_count; i++)
            if (str_eq(next->paths[i].path, name))
                return next->files[next->paths[i].file].state;
    (void)file_state_at(name, &now);
    return now;
}

void outside_change_infer(struct step *step, const struct step *end)
{
    if (!(step->head.flags & STEP_AWAITS_TOOL) || step_read(step, &(struct error){ 0 }) < 0)
        return;
    for (struct step_path *path = step->paths; path < step->paths + step->path_count; path++) {
        struct file_state after = state_after(step, end, path->path);

        if (file_state_alike(&step->files[path->file].state, &after))
            continue;
        path->has_after = false;
        step->head.flags &= ~(uint32_t)STEP_IS_EMPTY;
        step->end = STEP_WAS_KILLED;
    }
    step->last_written += TOOL_ACTS_WITHIN_NS;
}
