#include "setup/save.h"

#include "common/file.h"
#include "common/path.h"

static int check_all(struct setup *setup)
{
    int result = 0;

    for (size_t i = 0; result == 0 && i < setup->file_count; i++)
        if (settings_file_differs(&setup->files[i]))
            result = settings_file_check(&setup->files[i], &setup->error);
    return result;
}

static int save_one(struct setup *setup, const struct settings_file *file)
{
    AUTO_FREE char *folder = path_parent(file->path);
    int result = folder_make_all(folder, 0700);

    return result < 0 ? error_set(&setup->error, result, "cannot make %s: %s", folder, strerror(-result))
                      : settings_file_save(file, &setup->error);
}

static int save_all(struct setup *setup)
{
    for (size_t i = 0; i < setup->file_count; i++) {
        int result = settings_file_differs(&setup->files[i]) ? save_one(setup, &setup->files[i]) : 0;

        if (result == 0)
            continue;
        while (i--)
            if (settings_file_differs(&setup->files[i]))
                settings_file_restore(&setup->files[i]);
        return result;
    }
    return 0;
}

/* The record comes first: one that says too much does no harm, and one that says too little loses a value. */
static int save_record(struct setup *setup)
{
    for (size_t i = 0; i < setup->file_count; i++) {
        const struct settings_file *file = &setup->files[i];

        if (!file->existed && settings_file_differs(file)) {
            record_missing_folders(&setup->record, file->path);
            setup_note(setup, NOTE_FILE, file, NULL, NULL, "");
        }
    }
    record_set(&setup->record, NOTE_PROGRAM, "", setup->program);
    return record_save(&setup->record, &setup->error);
}

int save_setup(struct setup *setup)
{
    bool is_first = !setup->record.existed;
    int result = check_all(setup);

    if (result < 0)
        return result;
    result = save_record(setup);
    /* Writing the record took time, in which the agent may have written too. */
    if (result == 0)
        result = check_all(setup);
    if (result == 0)
        result = save_all(setup);
    if (result < 0 && is_first)
        record_remove(&setup->record);
    return result;
}

int save_removal(struct setup *setup)
{
    int result = check_all(setup);

    if (result == 0)
        result = save_all(setup);
    if (result == 0)
        record_remove(&setup->record);
    return result;
}
