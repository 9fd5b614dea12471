#include "judge/request.h"

#include "common/file.h"
#include "ledger/redact.h"

#define MAX_INPUT (JUDGE_MAX_HISTORY * 4)

static bool read_service(struct json object, struct service *service)
{
    while (service->protocol < PROTOCOL_COUNT &&
           !json_string_is(json_member(object, "protocol"), judge_protocol_names[service->protocol]))
        service->protocol++;
    service->url = json_string_dup(json_member(object, "url"));
    service->model = json_string_dup(json_member(object, "model"));
    service->key = json_string_dup(json_member(object, "key"));
    for (struct json_cursor header = { 0 }; json_next(json_member(object, "headers"), &header);) {
        char *line = json_string_dup(header.value);

        if (!line)
            return false;
        strlist_take(&service->headers, line);
    }
    return service->protocol < PROTOCOL_COUNT && service->url && service->model;
}

static bool parse(struct request *request)
{
    const char *text = buf_str(&request->input), *end = strchr(text, '\n');
    struct json root;
    int64_t version;

    if (!end || json_validate(text, (size_t)(end - text), JSON_STRICT, &root, NULL) < 0 ||
        !json_integer(json_member(root, "version"), &version) || version != JUDGE_WIRE_VERSION)
        return false;
    for (struct json_cursor engine = { 0 }; json_next(json_member(root, "engines"), &engine);)
        if (request->service_count == JUDGE_MAX_ENGINES ||
            !read_service(engine.value, &request->services[request->service_count++]))
            return false;
    request->call = json_member(root, "call");
    request->history = end + 1;
    request->history_length = request->input.length - (size_t)(request->history - text);
    return request->service_count > 0 && json_type(request->call) == JSON_OBJECT &&
           json_integer(json_member(root, "deadline_ms"), &request->deadline_ms) &&
           json_double(json_member(root, "threshold"), &request->threshold);
}

int request_read(int fd, struct request *ret, struct error *error)
{
    *ret = (struct request){ 0 };
    int result = fd_read_all(fd, MAX_INPUT, &ret->input);

    if (result < 0)
        return error_set(error, result, "cannot read the request: %s", strerror(-result));
    return parse(ret) ? 0 : error_set(error, -EINVAL, "pegg-judge takes its request from pegg-run " PEGG_VERSION);
}

void request_free(struct request *request)
{
    for (size_t i = 0; i < request->service_count; i++) {
        free(request->services[i].url);
        free(request->services[i].model);
        free(request->services[i].key);
        strlist_free(&request->services[i].headers);
    }
    buf_free(&request->input);
}

void request_redact(const struct request *request, struct buf *out, const char *text, size_t length)
{
    AUTO_BUF struct buf copy = { 0 };

    buf_add(&copy, text, length);
    for (size_t i = 0; i < request->service_count; i++)
        redact_key(&copy, request->services[i].key);
    redact(out, buf_str(&copy), copy.length);
}
