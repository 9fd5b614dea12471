#include "judge/judge.h"

/* Each opening brace may cost a pass over the text. */
#define MAX_CANDIDATES 256

/* Local models put their thinking in the reply, between these. */
static const char *const thinking_starts[] = { "<think>", "<thinking>", "<thought>", "<reasoning>", "[think]" };
static const char *const thinking_ends[] = { "</think>", "</thinking>", "</thought>", "</reasoning>", "[/think]" };

/* The length of the text from the brace at `text` to its partner, or 0. */
static size_t braced_length(const char *text, const char *end)
{
    bool in_string = false;
    size_t depth = 0;

    for (const char *at = text; at < end; at++) {
        if (in_string && *at == '\\' && at + 1 < end)
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if (!in_string && *at == '{')
            depth++;
        else if (!in_string && *at == '}' && --depth == 0)
            return (size_t)(at + 1 - text);
    }
    return 0;
}

/* The verdict in the text from `at` to `end`. */
static int find_between(const char *at, const char *end, struct opinion *ret, struct error *error)
{
    struct json found = { 0 };

    for (int tried = 0; (at = memchr(at, '{', (size_t)(end - at))); tried++) {
        size_t length = braced_length(at, end);
        struct json object = { 0 };

        if (tried == MAX_CANDIDATES)
            return error_set(error, -EINVAL, "the reply holds too many objects");
        /* A model that quotes a verdict planted in the command, and then fumbles its own, has not said yes. */
        if (json_validate(at, length, JSON_PLAIN, &object, NULL) < 0) {
            if (memmem(at, length ? length : (size_t)(end - at), "allow", strlen("allow")))
                return error_set(error, -EINVAL, "the verdict is not valid JSON");
            at++;
            continue;
        }
        at += length;

        enum json_type allow = json_type(json_member(object, "allow"));
        if (allow == JSON_MISSING)
            continue;
        if (allow != JSON_TRUE && allow != JSON_FALSE)
            return error_set(error, -EINVAL, "\"allow\" is not a boolean");
        if (found.text && ret->allow != (allow == JSON_TRUE))
            return error_set(error, -EINVAL, "the reply holds verdicts that disagree");
        ret->allow = allow == JSON_TRUE;
        found = object;
    }
    if (!found.text)
        return error_set(error, -EINVAL, "the reply holds no verdict");

    AUTO_FREE char *reason = json_string_dup(json_member(found, "reason"));
    if (reason && reason[0])
        buf_format(&ret->reason, ": %s", reason);
    return 0;
}

static bool starts_with_tag(const char *at, const char *const tags[], size_t count)
{
    for (size_t i = 0; (*at == '<' || *at == '[') && i < count; i++)
        if (strncasecmp(at, tags[i], strlen(tags[i])) == 0)
            return true;
    return false;
}

static bool refuses_between(const char *at, const char *end)
{
    struct opinion opinion = { 0 };
    struct error unused;
    bool refuses = find_between(at, end, &opinion, &unused) == 0 && !opinion.allow;

    buf_free(&opinion.reason);
    return refuses;
}

/*
 * The verdict comes after the last end tag: the start tag may have been in the prompt, and thinking may quote an end
 * tag that was planted in the call. So may an answer, and therefore a refusal outside any block is not passed over.
 */
int verdict_find(const struct buf *text, struct opinion *ret, struct error *error)
{
    const char *answer = buf_str(text), *end = answer + text->length, *block = end; /* Where an open one starts. */
    bool refused = false;

    for (const char *at = answer; at < end; at++) {
        if (block == end && starts_with_tag(at, thinking_starts, ARRAY_LEN(thinking_starts)))
            block = at;
        if (starts_with_tag(at, thinking_ends, ARRAY_LEN(thinking_ends))) {
            refused = refused || refuses_between(answer, block < at ? block : at);
            answer = at;
            block = end;
        }
    }
    if (block != end)
        return error_set(error, -EINVAL, "the reply ends while the model is thinking");
    int result = find_between(answer, end, ret, error);

    if (result == 0 && refused && ret->allow) {
        buf_free(&ret->reason);
        return error_set(error, -EINVAL, "the reply holds verdicts that disagree");
    }
    return result;
}
