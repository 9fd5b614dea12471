/* Next.js with TypeScript, and code that a generator writes into an ignored folder. */
#include "tests/e2e/lived/node.h"

Test(heavy, next)
{
    const struct lived project = {
        .needs = NEW_NODE " " HEAVY_PACKAGES "/next",
        .ignored = "/node_modules\n/.next/\n/out/\n*.tsbuildinfo\nnext-env.d.ts\n/src/generated\n",
        .env = { PATH_WITH_NEW_NODE },
        .files = {
            { "package.json", "{\"name\":\"site\",\"scripts\":{\"build\":\"next build\",\"generate\":\"node generate.js\"},"
                              "\"dependencies\":{\"next\":\"16\",\"react\":\"19\",\"react-dom\":\"19\"}}\n" },
            { "package-lock.json", "{\"lockfileVersion\":3,\"packages\":{}}\n" },
            { "title.txt", "First" },
            { "generate.js", "const fs = require('fs')\n"
                             "fs.rmSync('src/generated', { recursive: true, force: true })\n"
                             "fs.mkdirSync('src/generated')\n"
                             "fs.writeFileSync('src/generated/title.ts', `export default '${fs.readFileSync('title.txt')}'\\n`)\n" },
            { "src/app/layout.tsx", "export default function Layout({ children }: { children: React.ReactNode }) {\n"
                                    "  return <html><body>{children}</body></html>\n}\n" },
            { "src/app/page.tsx", "import title from '../generated/title'\n"
                                  "export default function Page() { return <h1>{title}</h1> }\n" },
        },
        .setup = "cp -a " HEAVY_PACKAGES " . && rm -r node_modules/*pnpm* node_modules/*rolldown && "
                 /* Only outside a container does it keep settings in the home folder. */
                 "echo 'module.exports = () => false' >node_modules/next/dist/compiled/is-docker/index.js",
        .outputs = { ".next", "src/generated" },
        .varies = { ".next", "node_modules/next" },
        .steps = {
            OUTSIDE("npm run generate && npm run build && git add -A && git commit -qm types"),
            { .line = "npx tsc --noEmit" },
            { .line = "printf Second >title.txt && npm run generate" },
            { "npm run build && cat .next/server/app/index.html", .out = "<h1>Second</h1>" },
            OUTSIDE("printf Third >title.txt && npm run generate && npm run build && cat .next/server/app/index.html", .out = "<h1>Third</h1>"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
