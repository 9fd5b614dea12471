#include "secrets/service_key.h"

#define SHORTEST_KEY 16

/* How services' keys begin, and how long they are at least. */
static const struct {
    const char *prefix;
    size_t length;
} key_kinds[] = {
    { "sk-", 20 },   { "sk_live_", 16 }, { "sk_test_", 16 }, { "rk_live_", 16 },    { "whsec_", 20 }, { "ghp_", 20 },
    { "gho_", 20 },  { "ghu_", 20 },     { "ghs_", 20 },     { "github_pat_", 24 }, { "ghr_", 20 },   { "glpat-", 20 },
    { "xoxb-", 16 }, { "xoxp-", 16 },    { "xoxa-", 16 },    { "xoxs-", 16 },       { "xapp-", 20 },  { "AKIA", 20 },
    { "ASIA", 20 },  { "AIza", 30 },     { "npm_", 36 },     { "pypi-", 40 },       { "hf_", 30 },    { "gsk_", 30 },
    { "xai-", 30 },  { "dop_v1_", 30 },  { "shpat_", 30 },   { "dckr_pat_", 24 },
};

/* sk-learn-examples-and-notes is a folder. */
static bool is_prose(const char *word, size_t length)
{
    for (size_t i = 2; i < length; i++)
        if ((word[i] < 'a' || word[i] > 'z') && word[i] != '-')
            return false;
    return memchr(word + 8, '-', length - 8) != NULL;
}

bool is_service_key(const char *word, size_t length)
{
    for (size_t i = 0; length >= SHORTEST_KEY && i < ARRAY_LEN(key_kinds); i++)
        if (*word == key_kinds[i].prefix[0] && length >= key_kinds[i].length &&
            memcmp(word, key_kinds[i].prefix, strlen(key_kinds[i].prefix)) == 0)
            return !is_prose(word, length);
    return false;
}
