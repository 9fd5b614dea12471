/* The operations, by family. Each returns the call's result or an enum outcome, and may be called again. */
#pragma once

#include "ops/verdicts.h"

/* open.c */
int op_open(struct request *request);

/* read_ahead.c */
int op_read_ahead(struct request *request);

/* measure.c */
int op_measure(struct request *request);

/* access.c */
int op_access(struct request *request);

/* list.c */
int op_list(struct request *request);
int op_filter_names(struct request *request);

/* exec.c */
int op_exec(struct request *request);

/* create.c */
int op_mkdir(struct request *request);
int op_mknod(struct request *request);
int op_symlink(struct request *request);
int op_umask(struct request *request);

/* remove.c */
int op_remove(struct request *request);

/* rename.c */
int op_rename(struct request *request);
int op_link(struct request *request);

/* metadata.c */
int op_truncate(struct request *request);
int op_change_metadata(struct request *request);

/* sockets.c */
int op_socket(struct request *request);
int op_socketpair(struct request *request);

/* connect.c */
int op_connect(struct request *request);
int op_send_to(struct request *request);

/* listen.c */
int op_bind(struct request *request);
int op_listen(struct request *request);

/* responder.c */
int op_receive(struct request *request);
int op_socket_name(struct request *request);

/* process.c */
int op_watch_children(struct request *request);
int op_aim_at_process(struct request *request);
int op_kill(struct request *request);
int op_signal_by_pidfd(struct request *request);
int op_join_group(struct request *request);

/* peer_links.c */
int op_peer_link(struct request *request);

/* ipc.c */
int op_ipc_get(struct request *request);
int op_ipc_use(struct request *request);
