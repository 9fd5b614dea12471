#include "cli/choose.h"

#include <time.h>

#include "cli/output.h"
#include "state/store.h"

#define DAY_SECONDS 86400

static const struct {
    const char *name;
    int seconds;
} units[] = { { "s", 1 }, { "m", 60 }, { "min", 60 }, { "h", 3600 }, { "d", DAY_SECONDS } };

static const char *const clock_formats[] = {
    "%H:%M", "%H:%M:%S", "%F", "%F %H:%M", "%F %H:%M:%S", "%FT%H:%M", "%FT%H:%M:%S",
};

const char *choose_workspace(const struct config *config)
{
    return config->workspace ?: config->home;
}

static int parse_time(const char *text, int64_t *ret, struct error *error)
{
    int64_t now_ns = clock_ns(CLOCK_REALTIME);
    time_t now = (time_t)(now_ns / NS_PER_SECOND);
    char *unit;
    double amount = strtod(text, &unit);

    for (size_t i = 0; unit > text && unit == text + strspn(text, "0123456789.") && i < ARRAY_LEN(units); i++)
        if (str_eq(unit, units[i].name)) {
            double seconds = amount * units[i].seconds;

            *ret = seconds < (double)now ? now_ns - (int64_t)(seconds * 1e9) : 0;
            return 0;
        }
    for (size_t i = 0; i < ARRAY_LEN(clock_formats); i++) {
        struct tm parts;

        localtime_r(&now, &parts);
        parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
        parts.tm_isdst = -1;
        const char *end = strptime(text, clock_formats[i], &parts);
        time_t then = end && !*end ? mktime(&parts) : -1;

        /* A time of day that is yet to come was yesterday's. */
        if (then >= 0 && then <= now + DAY_SECONDS) {
            *ret = (then > now && !strchr(text, '-') ? then - DAY_SECONDS : then) * NS_PER_SECOND;
            return 0;
        }
    }
    return error_set(error, -EINVAL,
                     "--since: expected a time in the past, such as 10m, 2h, 14:30 or 2027-01-31, not \"%.64s\"", text);
}

int choose_steps(const struct config *config, const struct history *history, struct steps *ret, struct error *error)
{
    int64_t time = 0;

    if (config->command.count > (config->since ? 0 : 1))
        return error_set(error, -EINVAL, "expected one ID, or --since TIME");
    if (config->command.count)
        return history_find(history, config->command.items[0], ret, error);
    if (!config->since)
        return history_newest(history, choose_workspace(config), ret, error);
    return parse_time(config->since, &time, error) < 0
               ? -EINVAL
               : history_since(history, choose_workspace(config), time, ret, error);
}

int choose_fail(int code, const struct error *error)
{
    int status = output_fail(error);

    return code == -EINVAL ? status : EXIT_FAILURE;
}
