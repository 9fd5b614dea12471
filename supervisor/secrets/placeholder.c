#include "secrets/placeholder.h"

#include <inttypes.h>

#include "common/hash.h"
#include "secrets/credentials.h"

/* Any other might be the start of a password. */
static const char *const schemes[] = {
    "amqp",
    "amqps",
    "bolt",
    "clickhouse",
    "ftp",
    "grpc",
    "http",
    "https",
    "jdbc:mysql",
    "jdbc:postgresql",
    "ldap",
    "ldaps",
    "libsql",
    "mariadb",
    "mongodb",
    "mongodb+srv",
    "mqtt",
    "mssql",
    "mysql",
    "mysql+pymysql",
    "mysql2",
    "nats",
    "neo4j",
    "postgres",
    "postgresql",
    "postgresql+asyncpg",
    "postgresql+psycopg",
    "postgresql+psycopg2",
    "prisma",
    "prisma+postgres",
    "redis",
    "rediss",
    "s3",
    "smtp",
    "smtps",
    "sqlserver",
    "tcp",
    "ws",
    "wss",
};

size_t url_scheme_length(const char *text)
{
    for (size_t i = 0; i < ARRAY_LEN(schemes); i++)
        if (str_starts(text, schemes[i]) && str_starts(text + strlen(schemes[i]), "://"))
            return strlen(schemes[i]) + strlen("://");
    return 0;
}

void placeholder_add_token(struct buf *out, const char *name, const char *value, enum placeholder_form form)
{
    buf_add(out, value, credential_prefix_length(value));
    buf_add_str(out, PLACEHOLDER_MARK);
    if (form == PLACEHOLDER_LONG)
        buf_format(out, "-%020" PRIx64, hash_bytes(name, strlen(name)));
}

void placeholder_add(struct buf *out, const char *name, const char *value, enum placeholder_form form)
{
    size_t scheme = url_scheme_length(value);

    if (!scheme) {
        placeholder_add_token(out, name, value, form);
        return;
    }
    const char *login_end = strrchr(value, '@'), *slash = strchr(login_end ?: value + scheme, '/');

    buf_add(out, value, scheme);
    if (login_end)
        buf_add_str(out, "user:" PLACEHOLDER_MARK "@");
    buf_add_str(out, PLACEHOLDER_MARK ".invalid");
    /* A number, which Redis and Sentry want there, and which will do as the name of any other database. */
    if (slash && slash[1])
        buf_add_str(out, "/0");
}
