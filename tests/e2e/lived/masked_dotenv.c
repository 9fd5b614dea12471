/* Frameworks that load a .env by themselves start with no flags, and build with the masked one. */
#include "tests/support/dotenv_project.h"
#include "tests/support/namespace.h"

#define LIVED PEGG_SOURCE_DIR "/build/lived"

static void enter(void *holder)
{
    namespace_enter(holder);
}

/* Next.js calls home, so each has a network of its own. */
static struct run *run_loader(struct world *world, const char *line)
{
    const char *path = run_setup(world, "cd " LIVED "; printf PATH=%s:%s:/usr/bin:/bin $(realpath node/bin conda/bin)");
    struct run *holder = namespace_start(world, "", "127.0.0.1 localhost\n", "echo ready; cat");
    struct run *run = RUN(world, .shell = line, .env = ARGS(path, "NO_COLOR=1", "NEXT_TELEMETRY_DISABLED=1"),
                          .prepare = enter, .context = holder, .seconds = 400);

    expect_status(run, 0);
    expect_err_has(run, MASKED_LINE);
    expect_that(run, count_occurrences(run->err, "pegg-run:") == 1, "no other line of pegg-run's");
    return run;
}

static struct world *node_project(void)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), true);

    world_write(world, "package.json", "{ \"private\": true, \"type\": \"module\" }\n");
    run_setup(world, "cp -al " LIVED "/npm/node_modules . 2>/dev/null || "
                     "{ rm -rf node_modules; cp -a " LIVED "/npm/node_modules .; }");
    return world;
}

Test(heavy, vite_and_vitest_load_a_masked_dotenv)
{
    struct world *world = node_project();

    world_write(world, "index.html", "<script type=\"module\" src=\"/main.js\"></script>\n");
    world_write(world, "main.js", "console.log(import.meta.env.VITE_TITLE)\n");
    world_write(world, "env.test.js",
                "import { loadEnv } from 'vite'\n"
                "import { expect, test } from 'vitest'\n"
                "test('env', () => {\n"
                "  const all = loadEnv('test', '.', '')\n"
                "  expect(import.meta.env.VITE_TITLE).toBe('Two\\nlines')\n"
                "  expect(all.API_URL).toBe('http://localhost:5173/api')\n"
                "  expect(all.API_TOKEN).toMatch(/^ghp_pegg-masked/)\n"
                "  expect(JSON.stringify(all)).not.toMatch('canary')\n"
                "})\n");
    struct run *run = run_loader(world, "node_modules/.bin/vite build && cat dist/assets/*.js");
    expect_out_has(run, "console.log(`Two\nlines`)");
    expect_out_has(run_loader(world, "node_modules/.bin/vitest run"), "1 passed");
}

Test(heavy, next_loads_a_masked_dotenv)
{
    struct world *world = node_project();

    world_write(world, "pages/index.js",
                "const { API_URL, API_TOKEN } = process.env\n"
                "export const getStaticProps = () => ({ props: { text: `${API_URL} ${API_TOKEN}` } })\n"
                "export default ({ text }) => <p>{`${process.env.NEXT_PUBLIC_NAME} ${text}`}</p>\n");
    struct run *run = run_loader(world, "node_modules/.bin/next build && cat .next/server/pages/index.html");
    expect_out_has(run, "My shop http://localhost:5173/api ghp_pegg-masked");
    cr_expect_str_eq(run_setup(world, "grep -rl canary0123 .next || true"), "");
}

Test(heavy, pydantic_settings_loads_a_masked_dotenv)
{
    struct world *world = dotenv_project(world_new(VARIANT_PLAIN), true);

    world_write(world, "settings.py",
                "from pydantic import AnyHttpUrl, Field, PostgresDsn\n"
                "from pydantic_settings import BaseSettings\n"
                "class Settings(BaseSettings, env_file='.env', extra='ignore'):\n"
                "    port: int\n"
                "    api_url: AnyHttpUrl\n"
                "    database_url: PostgresDsn\n"
                "    signing_key: str = Field(min_length=32)\n"
                "print(*Settings().model_dump().values())\n");
    expect_out_has(run_loader(world, "python3 settings.py"),
                   "5173 http://localhost:5173/api postgres://user:pegg-masked@pegg-masked.invalid/0 pegg-masked-");
}
