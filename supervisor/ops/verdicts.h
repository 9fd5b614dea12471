/* How an operation gets its verdict. Each function returns 0, or what the operation is to return. */
#pragma once

#include "ops/request.h"

/* Gathers the facts about a file call by the request's caller. A failure is a logged denial. */
int request_describe(struct request *request, struct file_call call, struct action *ret);

/* 0 if the actions may go ahead on this thread. `ret` may be NULL. */
int request_decide(struct request *request, const struct action actions[], size_t count, struct verdict *ret);

/* Describes and decides one action. `ret` may be NULL. */
int request_allow(struct request *request, enum file_op op, const struct target *target, struct path_facts *ret);

/* The verdict with no gate, ledger or line. */
struct verdict request_peek(struct request *request, const struct action *action);

/* As decide_failed(). */
int request_fail(struct request *request, const struct action *action, enum cause cause, int code);
