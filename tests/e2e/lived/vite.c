/* Vite, with vitest and Playwright on Debian's Chromium. */
#include "tests/e2e/lived/node.h"

/* As `playwright install` leaves it, with Debian's build in the place of the one that it would download. */
#define INSTALL_BROWSER                                                                                              \
    "folder=$(npx playwright install --dry-run --only-shell chromium | grep -om1 '/.*/chromium_headless_shell-.*') " \
    "&& "                                                                                                            \
    "folder=$folder/chrome-headless-shell-linux64 && mkdir -p $folder && cp -a /usr/lib/chromium/. $folder && "      \
    "mv $folder/chromium $folder/chrome-headless-shell"

#define BROWSER_OF_THE_USER "BROWSER= "

Test(heavy, vite)
{
    const struct lived project = {
        .needs = NEW_NODE " chromium " HEAVY_PACKAGES "/vite",
        .ignored = "node_modules\ndist\n*.local\n/test-results/\n/playwright-report/\n/playwright/.auth/\n",
        .env = { PATH_WITH_NEW_NODE, "BROWSER=/usr/bin/chromium" },
        .files = {
            { "package.json", "{\"name\":\"site\",\"type\":\"module\"}\n" },
            { "vite.config.js", "export default { test: { dir: 'src' } }\n" },
            { "index.html", "<h1></h1><script type=module src=/src/main.js></script>\n" },
            { "src/sum.js", "export default (a, b) => a + b\n" },
            { "src/main.js", "import sum from './sum'\nimport { version } from 'react'\n"
                             "document.querySelector('h1').textContent = version && sum(1, 2)\n" },
            { "src/sum.test.js", "import { expect, test } from 'vitest'\nimport sum from './sum'\n"
                                 "test('sum', () => expect(sum(1, 2)).toBe(3))\n" },
            { "playwright.config.js", "export default {\n"
                                      "  testDir: 'browser', timeout: 300000, reporter: [['list'], ['html', { open: 'never' }]],\n"
                                      "  webServer: { command: 'npx vite', port: 5173, timeout: 300000 },\n"
                                      "  use: { launchOptions: { executablePath: process.env.BROWSER || undefined } },\n}\n" },
            { "browser/page.spec.js", "import { expect, test } from '@playwright/test'\n"
                                      "test('page', async ({ page }, info) => {\n"
                                      "  await page.goto('/')\n"
                                      "  await expect(page.locator('h1')).toHaveText('3', { timeout: 100000 })\n"
                                      "  await page.screenshot({ path: info.outputPath('page.png') })\n})\n" },
            { "playwright/.auth/user.json", "{\"cookie\":\"@secret@\"}\n" },
        },
        .setup = "cp -a " HEAVY_PACKAGES " . && rm -r node_modules/*pnpm* node_modules/*next && " INSTALL_BROWSER,
        .outputs = { "dist", "test-results" },
        .varies = { "node_modules/.vite", "playwright-report" },
        .steps = {
            OUTSIDE("npx vite build && npx vitest run && npx playwright test"),
            { "npx vitest run", .out = "1 passed" },
            { .line = "echo 'console.log(4)' >>src/main.js && npx vite build" },
            { "npx playwright test", .out = "1 passed" },
            { BROWSER_OF_THE_USER "npx playwright test", .out = "1 passed" },
            OUTSIDE("npx vite build && npx vitest run && npx playwright test"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
