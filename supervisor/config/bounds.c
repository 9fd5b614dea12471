#include "config/bounds.h"

#include <ctype.h>
#include <strings.h>

#define MIB (1024.0 * 1024)
#define MOST_BYTES (MIB * MIB * 1024)
#define MOST_PROCESSES 4194304

static const char memory_key[] = "maxMemory", processes_key[] = "maxProcesses";
static const char unit_letters[] = "KMGT";

/* Reads "512M", "1.5G", "2GiB" or "2 gb". A bare number is bytes, and 0 is no limit. */
static int parse_size(const char *text, uint64_t *ret, struct error *error)
{
    char *end;
    double bytes = strtod(text, &end);
    bool is_number = end > text && end == text + strspn(text, "0123456789.");
    const char *unit = end + (*end == ' '),
               *letter = *unit ? strchr(unit_letters, toupper((unsigned char)*unit)) : NULL;

    for (const char *at = unit_letters; letter && at <= letter; at++)
        bytes *= 1024;
    unit += letter != NULL;
    if (!is_number || (*unit && strcasecmp(unit, "b") != 0 && (!letter || strcasecmp(unit, "ib") != 0)))
        return error_set(error, -EINVAL, "expected a size, such as 512M or 4G, not \"%.64s\"", text);
    if ((bytes > 0 && bytes < MIB) || bytes > MOST_BYTES)
        return error_set(error, -EINVAL, "expected a size from 1M to 1024T, such as 512M, not \"%.64s\"", text);
    *ret = (uint64_t)bytes;
    return 0;
}

int bounds_set_memory(struct loader *loader, const struct given *given)
{
    return parse_size(given->text, &loader->config->max_memory, loader->error);
}

int bounds_set_processes(struct loader *loader, const struct given *given)
{
    unsigned long long count = strtoull(given->text, NULL, 10);

    if (given->text[strspn(given->text, "0123456789")] || count > MOST_PROCESSES)
        return error_set(loader->error, -EINVAL, "expected a whole number up to %d, not \"%.64s\"", MOST_PROCESSES,
                         given->text);
    loader->config->max_processes = (unsigned)count;
    return 0;
}

bool bounds_has_key(const char *key)
{
    return str_eq(key, memory_key) || str_eq(key, processes_key);
}

static bool loosens(uint64_t before, uint64_t after)
{
    return before && (!after || after > before);
}

int bounds_apply(struct loader *loader, const struct document *document, const cJSON *setting, bool only_tighten)
{
    struct config *config = loader->config;
    uint64_t memory = config->max_memory;
    unsigned processes = config->max_processes;
    AUTO_FREE char *text =
        node_is(setting, cJSON_String) ? xstrdup(setting->valuestring) : xformat("%.17g", setting->valuedouble);
    struct given given = { .text = text };

    if ((str_eq(setting->string, memory_key) ? bounds_set_memory : bounds_set_processes)(loader, &given) < 0)
        return document_blame(document, setting, loader->error);
    if (!only_tighten || !(loosens(memory, config->max_memory) || loosens(processes, config->max_processes)))
        return 0;
    config->max_memory = memory;
    config->max_processes = processes;
    return 1;
}

char *bounds_size_text(uint64_t bytes)
{
    double amount = (double)bytes / 1024;
    const char *letter = unit_letters;

    for (; amount >= 1024 && letter[1]; letter++)
        amount /= 1024;
    return xformat("%.4g %ciB", amount, *letter);
}
