/* Reading and setting a member of JSON by a path such as "projects|@|mcpServers", where "@" stands for `at_sign`. */
#pragma once

#include "common/json_scan.h"

struct json json_at(struct json root, const char *path, const char *at_sign);

/* `document` holds valid JSON or nothing, and gets any object on the way that it lacks. All else keeps its text. */
void json_put(struct buf *document, const char *path, const char *at_sign, struct json value);
