#include "setup/settings_file.h"

#include <criterion/criterion.h>

#include "common/path.h"
#include "tests/support/scratch.h"

Test(settings_file, a_file_that_changed_since_it_was_read_is_not_saved_over)
{
    const char *folder = scratch_folder();
    AUTO_FREE char *path = path_join(folder, "a.json");
    struct error error;

    /* First it appears, then it changes at the same size. */
    for (const char *const *text = (const char *[]){ "[1]", "[2]", NULL }; *text; text++) {
        AUTO(settings_file_free) struct settings_file file = { 0 };

        cr_assert_eq(settings_file_load(&file, path, folder, &error), 0);
        cr_expect_eq(settings_file_check(&file, &error), 0);
        scratch_write(folder, "a.json", *text);
        cr_expect_eq(settings_file_check(&file, &error), -EAGAIN);
    }
}
