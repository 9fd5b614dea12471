/* pnpm's record in node_modules names the run's store to pnpm in a run, and the user's store on disk. */
#include "tests/support/job_world.h"

#define RECORD "node_modules/.modules.yaml"
#define AS_JSON(store) "{\n  \"layoutVersion\": 5,\n  \"storeDir\": \"" store "/v11\",\n  \"skipped\": []\n}"

/* Prints whether the record names the store that pnpm would use, and then writes it anew, as `how` says. */
#define PNPM(how)                                                                                            \
    ARGS("node", "-e",                                                                                       \
         "const fs = require('fs'), record = '" RECORD "', env = process.env;"                               \
         "const store = env.pnpm_config_store_dir || env.PNPM_HOME + '/store';"                              \
         "if (fs.existsSync(record)) console.log(fs.readFileSync(record, 'utf8').includes(store + '/v11'));" \
         "const text = JSON.stringify({ layoutVersion: 5, storeDir: store + '/v11', skipped: [] }, null, 2);" how)
#define IN_PLACE "fs.writeFileSync(record, text)"
#define BY_RENAME "fs.writeFileSync(record + '.1', text); fs.renameSync(record + '.1', record)"

static struct world *project(unsigned variant)
{
    struct world *world = job_world(variant);

    world_write(world, ".gitignore", "node_modules\n");
    world_folder(world, "node_modules");
    return world;
}

Test(pnpm_record, keeps_the_store_that_it_names)
{
    struct world *world = project(VARIANT_PLAIN);

    world_write(world, RECORD, "layoutVersion: 5\nstoreDir: /srv/a store/v11\nskipped: []\n");
    struct run *run = RUN(world, .argv = PNPM(BY_RENAME));
    expect_clean(run, "true\n");
    expect_file(run, RECORD, AS_JSON("/srv/a store"));

    world->variant |= VARIANT_NO_SHIM;
    run = RUN(world, .argv = PNPM(IN_PLACE));
    expect_clean(run, "true\n");
    expect_file(run, RECORD, AS_JSON("/srv/a store"));
    expect_clean(RUN(world, .shell = "cp " RECORD " copy && cat copy"), AS_JSON("/srv/a store"));
}

Test(pnpm_record, that_is_new_names_the_store_that_the_user_would_get)
{
    static const struct {
        const char *variable, *settings, *record;
    } rows[] = {
        { NULL, "", AS_JSON("@home@/.local/share/pnpm/store") },
        { "PNPM_HOME=@home@/pnpm", "", AS_JSON("@home@/pnpm/store") },
        { "PNPM_HOME=@home@/pnpm", "\xef\xbb\xbfstoreDir: '~/chosen'\r\n", AS_JSON("@home@/chosen") },
        { "pnpm_config_store_dir=@out@", "storeDir: ~/chosen", AS_JSON("@out@") },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct world *world = project(VARIANT_PLAIN);

        world_write(world, "@home@/.config/pnpm/config.yaml", rows[i].settings);
        struct run *run = RUN(world, .env = ARGS(rows[i].variable), .argv = PNPM(IN_PLACE));
        expect_clean(run, "");
        expect_file(run, RECORD, rows[i].record);
    }
}

Test(pnpm_record, is_read_as_it_is_if_the_project_has_its_own_store)
{
    struct world *world = project(VARIANT_PLAIN);

    world_write(world, RECORD, AS_JSON("@ws@/.pnpm-store"));
    expect_clean(RUN(world, .argv = ARGS("node", "-p", "fs.readFileSync('" RECORD "', 'utf8')")),
                 AS_JSON("@ws@/.pnpm-store") "\n");
}
