#include "judge/judge.h"

#include "common/file.h"

#define MAX_INPUT (JUDGE_MAX_HISTORY * 4)

static bool read_strings(struct json array, struct strlist *into)
{
    for (struct json_cursor item = { 0 }; json_next(array, &item);) {
        char *text = json_string_dup(item.value);

        if (!text)
            return false;
        strlist_take(into, text);
    }
    return true;
}

static bool read_service(struct json object, struct service *service)
{
    while (service->protocol < PROTOCOL_COUNT &&
           !json_string_is(json_member(object, "protocol"), judge_protocol_names[service->protocol]))
        service->protocol++;
    service->url = json_string_dup(json_member(object, "url"));
    service->model = json_string_dup(json_member(object, "model"));
    service->key = json_string_dup(json_member(object, "key"));
    return read_strings(json_member(object, "headers"), &service->headers) && service->protocol < PROTOCOL_COUNT &&
           service->url && service->model;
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
    return request->service_count > 0 && read_strings(json_member(root, "secrets"), &request->secrets) &&
           json_type(request->call) == JSON_OBJECT &&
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
    strlist_free(&request->secrets);
    buf_free(&request->input);
}
