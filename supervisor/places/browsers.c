#include "places/browsers.h"

#include "common/path.h"
#include "places/places_map.h"

static const struct {
    const char *variable;
    const char *name; /* In ~/.cache. */
    bool follows_xdg;
} tools[] = {
    { "PLAYWRIGHT_BROWSERS_PATH", "ms-playwright", true },
    { "PUPPETEER_CACHE_DIR", "puppeteer", false },
};

/* The user's folder is read-only, as a toolchain is. If there is none, the tool downloads into the run's cache. */
void browsers_add(struct places *places)
{
    const char *own_cache = places->cache ?: places->temp;
    AUTO_FREE char *usual = path_join(places->config->home, ".cache");

    for (size_t i = 0; i < ARRAY_LEN(tools); i++) {
        const char *chosen = variable_path(tools[i].variable);
        const char *moved = tools[i].follows_xdg ? variable_path("XDG_CACHE_HOME") : NULL;
        AUTO_FREE char *folder = chosen ? xstrdup(chosen) : path_join(moved ?: usual, tools[i].name);

        /* A relative path, or Playwright's 0, means a folder in the project. */
        if (!chosen && *(getenv(tools[i].variable) ?: ""))
            continue;
        if (access(folder, F_OK) == 0 || regions_writable(places, folder)) {
            regions_offer(places, folder, PLACE_READ);
            strlist_take(&places->variables, xformat("%s=%s", tools[i].variable, folder));
        } else if (own_cache) {
            strlist_take(&places->variables, xformat("%s=%s/xdg/%s", tools[i].variable, own_cache, tools[i].name));
        }
    }
}
