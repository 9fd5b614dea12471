# Reads the output of strace, a file for each thread of the supervisor. Prints the number of system calls, and the
# number of those that are not the transport, which docs/performance.md defines.

function argument(    text) {
    text = $1
    sub(/^[^(]*\(/, "", text)
    return text + 0
}

!/^[a-z_0-9]+\(/ { next }
{ all++ }

/^recvmsg\(|SECCOMP_IOCTL_NOTIF_RECV/ { takes_questions[FILENAME] = 1 }
/^(recvmsg|sendmsg|process_vm_readv)\(|SECCOMP_IOCTL_NOTIF_/ { transport++ }
/^(p?poll|epoll_p?wait|sched_yield)\(/ { waits[FILENAME]++ }

match($0, /SCM_RIGHTS, cmsg_data=\[[0-9, ]+|srcfd=[0-9]+/) {
    for (i = split(substr($0, RSTART, RLENGTH), numbers, /[^0-9]+/); i > 1; i--)
        sent[numbers[i]]++
}
/^close\(/ { closed[argument()]++ }

END {
    for (thread in takes_questions)
        transport += waits[thread]
    for (fd in sent)
        transport += sent[fd] < closed[fd] ? sent[fd] : closed[fd]
    print all, all - transport
}
