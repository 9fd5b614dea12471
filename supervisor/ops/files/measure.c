/* The size of the masked copy that an open would give, for the shim's stat. */
#include "ops/files/copies.h"
#include "ops/operations.h"

/* 0 if there would be no such copy. It tells no more than the open would. */
int op_measure(struct request *request)
{
    AUTO_RESOLVED struct resolved file;
    struct action action;
    struct stat st;

    if (request_resolve(request, 0, &file) < 0 || file.is_pathless ||
        request_describe(request, (struct file_call){ .op = FILE_READ, .target = &file.target }, &action) < 0)
        return 0;
    struct verdict verdict = request_peek(request, &action);
    if (verdict.decision != DECISION_ALLOW || verdict.route != ROUTE_MASKED)
        return 0;
    AUTO_CLOSE int copy = copies_open(request, &file.target, verdict.route);

    /* The line that names the masked variables is for the open. */
    buf_set_length(&request->denial, 0);
    return copy < 0 || fstat(copy, &st) < 0 ? 0 : (int)st.st_size;
}
