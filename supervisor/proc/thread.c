#include "proc/thread.h"

#include <pthread.h>

enum {
    STACK_SIZE = 1024 * 1024,
};

int thread_start(void *(*body)(void *context), void *context)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int result = pthread_create(&thread, &attributes, body, context);
    pthread_attr_destroy(&attributes);
    return -result;
}
