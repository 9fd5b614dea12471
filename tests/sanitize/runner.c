/* Linked into sanitized test programs. */
#include <criterion/criterion.h>

int __lsan_is_turned_off(void);

/* Criterion's runner leaks, and runs no code of ours. Each test has a process of its own, which is checked. */
int __lsan_is_turned_off(void)
{
    return !criterion_current_test;
}
