#include "proxy/channel.h"

#include <stdio.h>

#include "common/fdpass.h"
#include "proxy/host.h"

bool channel_ask(int channel, const struct proxy_question *question, const char *path, struct proxy_answer *ret)
{
    struct parcel parcel = {
        .parts = { { (void *)question, sizeof(*question) }, { (void *)path, path ? strcspn(path, "?") : 0 } },
    };

    if (fdpass_send_parcel(channel, &parcel, 0) < 0 ||
        TEMP_FAILURE_RETRY(read(channel, ret, sizeof(*ret))) <= (ssize_t)offsetof(struct proxy_answer, denial))
        *ret = (struct proxy_answer){ .denial = "the run has ended" };
    return ret->is_allowed;
}

void channel_tell(int channel, enum proxy_question_kind kind, const struct proxy_host *host, const char *text)
{
    struct proxy_question question = { .kind = kind };
    struct proxy_answer unused;

    snprintf(question.text, sizeof(question.text), "%s: %.480s", proxy_host_text(host).text, text);
    channel_ask(channel, &question, NULL, &unused);
}
