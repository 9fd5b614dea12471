/* Socket addresses, as values only: no socket is made. */
#include "ops/address.h"

#include <criterion/criterion.h>

#include "common/util.h"

Test(address, both_forms_of_an_address_read_alike)
{
    static const struct {
        const char *text;
        sa_family_t family;
        bool is_loopback, is_unspecified;
    } rows[] = {
        { "127.9.9.9", AF_INET, true, false },    { "::ffff:127.0.0.1", AF_INET, true, false },
        { "::1", AF_INET6, true, false },         { "::127.0.0.1", AF_INET6, false, false },
        { "0.0.0.0", AF_INET, false, true },      { "::", AF_INET6, false, true },
        { "169.254.1.1", AF_INET, false, false }, { "fe80::1", AF_INET6, false, false },
    };

    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct endpoint endpoint = { .port = 443 }, again;

        cr_assert(ip_parse(rows[i].text, &endpoint.ip));
        cr_expect_eq(ip_is_loopback(&endpoint.ip), rows[i].is_loopback, "%s", rows[i].text);
        cr_expect_eq(ip_is_unspecified(&endpoint.ip), rows[i].is_unspecified, "%s", rows[i].text);
        struct address address = address_from(&endpoint);
        cr_expect_eq(address.any.sa_family, rows[i].family, "%s", rows[i].text);
        cr_assert(address_endpoint(&address, &again));
        cr_expect(IN6_ARE_ADDR_EQUAL(&again.ip, &endpoint.ip) && again.port == 443, "%s", rows[i].text);
        address.length -= 5;
        cr_expect_not(address_endpoint(&address, &again), "%s cut short", rows[i].text);
    }
}
