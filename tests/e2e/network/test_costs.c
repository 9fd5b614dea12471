/* What many sockets cost the supervisor, counted and not timed. */
#include "tests/support/run.h"

static const char program[] = "import socket, sys\n"
                              "ends = []\n"
                              "for _ in range(int(sys.argv[1])):\n"
                              "    ends.append(end := socket.socket(socket.AF_INET, socket.SOCK_DGRAM))\n"
                              "    end.bind(('127.0.0.1', 0))\n"
                              "    end.sendto(b'text', end.getsockname())\n"
                              "    assert end.recv(9) == b'text'\n";

/* The bytes that the supervisor reads from the kernel's list of sockets. */
static long bytes_read_for(struct world *world, const char *sockets)
{
    expect_clean(
        RUN(world, .native = true,
            .argv = ARGS("strace", "-f", "-b", "execve", "-qq", "-o", "@out@/trace", "-e", "trace=recvfrom", "-e",
                         "verbose=none", "@pegg-run@", "--no-network", "--", "python3", "-S", "-c", program, sockets)),
        "");
    return strtol(run_setup(world, "awk '$(NF - 1) == \"=\" { sum += $NF } END { print sum }' @out@/trace"), NULL, 10);
}

Test(costs, udp_sockets_cost_in_proportion_with_the_network_off)
{
    struct world *world = world_new(VARIANT_PLAIN);

    if (product_is_sanitized())
        cr_skip_test("LeakSanitizer does not work under strace");
    long none = bytes_read_for(world, "0");
    long few = bytes_read_for(world, "25") - none, many = bytes_read_for(world, "100") - none;

    cr_expect(few > 0 && many < 6 * few, "%ld bytes for 25 sockets, %ld for 100", few, many);
}
