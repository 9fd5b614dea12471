/* The seccomp transport. */
#pragma once

#include <linux/seccomp.h>

#include "ops/request.h"

/* Copies a notification's arguments and serves it. All that is left is to send the response. */
struct seccomp_notif_resp listener_serve(struct broker *broker, const struct seccomp_notif *notification);
