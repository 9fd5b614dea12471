/* The operations that a system call or a message from the shim can ask for. */
#pragma once

enum op {
    OP_NONE,
    OP_OPEN,
    OP_READ_AHEAD, /* Only over the pipe. */
    OP_MEASURE,    /* Only over the pipe. */
    OP_ACCESS,
    OP_LIST,
    OP_FILTER_NAMES, /* Only over the pipe: which of these names a listing shows. */
    OP_EXEC,
    OP_REMOVE,
    OP_RENAME,
    OP_LINK,
    OP_SYMLINK,
    OP_MKDIR,
    OP_MKNOD,
    OP_TRUNCATE,
    OP_CHMOD,
    OP_CHOWN,
    OP_SET_TIMES,
    OP_SET_XATTR,
    OP_REMOVE_XATTR,
    OP_UMASK,
    OP_SOCKET,
    OP_SOCKETPAIR,
    OP_CONNECT,
    OP_BIND,
    OP_LISTEN,
    OP_SEND_TO,
    OP_RECEIVE_FROM,
    OP_RECEIVE_MESSAGE,
    OP_SOCKET_NAME,
    OP_WATCH_CHILDREN,
    OP_AIM_AT_PROCESS,
    OP_KILL,
    OP_SIGNAL_BY_PIDFD,
    OP_JOIN_GROUP,
    OP_PEER_LINK, /* Only over the pipe: where a link in the /proc entry of another call's process leads. */
    OP_IPC_GET,
    OP_IPC_USE,
    OP_IPC_CONTROL,
    OP_COUNT,
};

/* What a call's `data` argument points at, or stands for, where one operation has several forms. */
enum form {
    FORM_PLAIN,
    FORM_OLD_DIRENT,
    FORM_UTIMBUF,
    FORM_TIMEVALS,
    FORM_TIMESPECS,
    FORM_SHARED_MEMORY,
    FORM_SEMAPHORES,
    FORM_MESSAGES,
};
