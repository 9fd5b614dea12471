/* C with make: the smallest lived-in project. */
#include "tests/e2e/lived/lived.h"

Test(light, make)
{
    const struct lived project = {
        .needs = "make cc",
        .ignored = "build/\n",
        .files = {
            { "Makefile", "build/hello: hello.c\n\tmkdir -p build\n\tcc -o $@ $<\n" },
            { "hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n" },
        },
        .outputs = { "build" },
        .steps = {
            OUTSIDE("make"),
            { "make", .out = "up to date" },
            { "sed -i s/hello/again/ hello.c && make && build/hello && git commit -qam again", .out = "again" },
            { "cat my-data/customers.csv", .denial = "read my-data/customers.csv" },
            OUTSIDE("make", .out = "up to date"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
