#include "tests/support/dotenv_project.h"

static const char dotenv[] = "PORT=5173 # canary\n"
                             "# The old token was canary, and it's no use now.\n"
                             "export API_TOKEN=ghp_canary0123456789012345678901234567\n"
                             "DATABASE_URL='postgres://canary:canary@canary.example/canary'\n"
                             "SIGNING_KEY=\"-----BEGIN PRIVATE KEY-----\n"
                             "canaryAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n"
                             "canary=1\n"
                             "-----END PRIVATE KEY-----\"\n"
                             "API_URL=\"http://localhost:${PORT}/api\"\n"
                             "VITE_TITLE=\"Two\nlines\"\n"
                             "NEXT_PUBLIC_NAME='My shop'";

struct world *dotenv_project(struct world *world, bool is_from_windows)
{
    AUTO_BUF struct buf text = { 0 };

    buf_add_str(&text, is_from_windows ? "\xef\xbb\xbf" : "");
    for (const char *at = dotenv; *at; at++)
        buf_format(&text, "%s%c", is_from_windows && *at == '\n' ? "\r" : "", *at);
    world_write(world, ".env", text.data);
    world_write(world, ".gitignore", ".env\nnode_modules\n");
    world_write(world, "@home@/.gitconfig", "[user]\nname = A\nemail = a@example.org\n");
    run_setup(world, "git init -q && git add -A && git commit -qm start");
    return world;
}
