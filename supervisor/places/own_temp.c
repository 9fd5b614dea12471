/* The temp folder that is one run's alone. */
#include "common/path.h"
#include "places/places_map.h"
#include "places/temp.h"

static const char *const temp_parents[] = { "/tmp", "/var/tmp", "/dev/shm" };

static int make_temp_in(struct places *places, const char *parent)
{
    AUTO_FREE char *resolved = regions_resolve(places, parent);

    return resolved ? temp_make(resolved, &places->temp) : -ENOENT;
}

int own_temp_add(struct places *places, struct error *error)
{
    if (places->temp || !places->is_for_run)
        return 0;
    const char *wanted = variable_path("TMPDIR"), *workspace = places->config->workspace;
    int result = wanted && !(workspace && path_within(wanted, workspace)) ? make_temp_in(places, wanted) : -ENOENT;

    for (size_t i = 0; result < 0 && i < ARRAY_LEN(temp_parents); i++)
        result = make_temp_in(places, temp_parents[i]);
    if (result < 0)
        return error_set(error, result, "cannot make a temp folder in /tmp, /var/tmp or /dev/shm: %s (set TMPDIR)",
                         strerror(-result));
    regions_open(places, places->temp, REGION_SCRATCH, PLACE_WRITE);
    return 0;
}
