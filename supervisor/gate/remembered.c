#include "gate/remembered.h"

#include "common/notice.h"
#include "gate/canonical.h"
#include "secrets/redact.h"

#define MAX_DESCRIPTION 1024

void remembered_free(struct remembered *remembered)
{
    for (size_t i = 0; i < DECISIONS_LIST_COUNT; i++)
        map_free(&remembered->entries[i]);
    decisions_free(&remembered->file);
    remembered->seen = (struct stat){ 0 };
}

static bool unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static int refresh(struct remembered *remembered, struct error *error)
{
    AUTO_FREE char *path = decisions_path(remembered->config->pegg_home);
    struct stat now = { 0 };

    if (stat(path, &now) == 0 && unchanged(&now, &remembered->seen))
        return 0;
    remembered_free(remembered);
    int result = decisions_load(remembered->config->pegg_home, &remembered->file, error);
    if (result < 0)
        return result;

    for (size_t i = 0; i < DECISIONS_LIST_COUNT; i++) {
        for (struct json_cursor member = { 0 }; json_next(remembered->file.lists[i], &member);) {
            AUTO_BUF struct buf key = { 0 };

            json_string_decode(member.key, &key);
            *(struct json *)map_put(&remembered->entries[i], buf_str(&key), key.length, sizeof(struct json)) =
                member.value;
        }
    }
    remembered->seen = now;
    return 0;
}

static int look_up(const struct remembered *remembered, const struct subject subjects[], size_t count,
                   struct ruling *ret, struct error *error)
{
    const struct map *rejected = &remembered->entries[DECISIONS_REJECTED];
    const struct map *allowed = &remembered->entries[DECISIONS_ALLOWED];

    for (size_t i = 0; i < count && rejected->count + allowed->count > 0; i++) {
        struct canonical_hash hash;
        int result = canonical_hash(&subjects[i].arguments, &hash, error);
        if (result < 0)
            return result;

        AUTO_FREE char *key = xformat("%s:%s", subjects[i].tool, hash.hex);
        const struct json *rejection = map_get(rejected, key, strlen(key));
        if (rejection) {
            AUTO_FREE char *reason = json_string_dup(json_member(*rejection, "reason"));

            *ret = ruling_make(SOURCE_REMEMBERED, OUTCOME_REJECT, "previously rejected: %s",
                               reason && reason[0] ? reason : "no reason was recorded");
            return 0;
        }
        if (!subjects[i].only_rejects && map_get(allowed, key, strlen(key)))
            *ret = ruling_make(SOURCE_REMEMBERED, OUTCOME_ALLOW, "previously allowed");
    }
    return 0;
}

int remembered_find(struct remembered *remembered, const struct subject subjects[], size_t count, struct ruling *ret)
{
    struct ruling found = { 0 };
    struct error error;

    pthread_mutex_lock(&remembered->lock);
    int result = refresh(remembered, &error);
    if (result == 0)
        result = look_up(remembered, subjects, count, &found, &error);
    if (result < 0 && !remembered->complained)
        notice("remembered decisions are unavailable: %s", error.text);
    remembered->complained |= result < 0;
    pthread_mutex_unlock(&remembered->lock);
    *ret = result < 0 ? (struct ruling){ 0 } : found;
    return result;
}

void remembered_add(struct remembered *remembered, const struct subject *subject, const struct ruling *ruling)
{
    AUTO_BUF struct buf description = { 0 };
    struct canonical_hash hash;
    struct error error;

    redact_with_keys(&description, buf_str(&subject->description), subject->description.length,
                     &remembered->config->judge.keys);
    if (description.length > MAX_DESCRIPTION) {
        buf_set_length(&description, MAX_DESCRIPTION);
        buf_add_str(&description, "...");
    }
    struct decision_entry entry = {
        .list = ruling_allows(ruling) ? DECISIONS_ALLOWED : DECISIONS_REJECTED,
        .tool = subject->tool,
        .hash = hash.hex,
        .reason = ruling_allows(ruling) ? NULL : ruling->reason,
        .description = buf_str(&description),
        .workdir = subject->workdir,
    };
    if (canonical_hash(&subject->arguments, &hash, &error) < 0 ||
        decisions_put(remembered->config->pegg_home, &entry, &error) < 0)
        notice("the answer holds for this run only: %s", error.text);
}
