#include "secrets/lent.h"

int lent_load(const struct config *config, struct lent *ret, struct error *error)
{
    for (size_t i = 0; i < config->credentials.count; i++) {
        const struct credential *credential = &config->credentials.items[i];
        const char *value = getenv(credential->name);

        if (!value)
            return error_set(error, -ENOENT, "--credential: %s is not set", credential->name);
        ret->items = array_grow(ret->items, ret->count, sizeof(*ret->items));
        ret->items[ret->count++] = (struct lent_secret){ credential, value, xformat("pegg-masked-%020zu", i) };
    }
    return 0;
}
