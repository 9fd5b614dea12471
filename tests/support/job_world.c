#include "tests/support/job_world.h"

struct world *job_world(unsigned variant)
{
    struct world *world = world_new(variant);

    world->workspace = world_path(world, "@home@/code/project");
    world_mark(world, "@ws@", "%s", world->workspace);
    world_folder(world, "@ws@");
    return world;
}

void job_write_files(const struct world *world, const struct job_file *files)
{
    world_write(world, "@home@/.gitconfig", "[user]\nname = A\nemail = a@example.org\n");
    for (const struct job_file *file = files; file->name; file++)
        (str_starts(file->text, "#!") ? world_script : world_write)(world, file->name, file->text);
}
