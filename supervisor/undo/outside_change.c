#include "undo/outside_change.h"

#include <fcntl.h>

#include "undo/step.h"
#include "undo/writer.h"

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
    step.head.checksum = result == 0 ? step_head_checksum(&step.head, step.strings) : 0;
    if (result == 0 && pwrite(file, &step.head, sizeof(step.head), 0) < 0)
        result = -errno;
    return result < 0 ? error_set(error, result, "cannot record the change for undo: %s", strerror(-result)) : 0;
}
