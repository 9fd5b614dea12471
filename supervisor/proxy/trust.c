#include "proxy/trust.h"

#include <dirent.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "common/file.h"
#include "proxy/wire.h"

enum {
    FILE_LIMIT = 16 * 1024 * 1024,
};

static const char *const variables[] = { PROXY_TRUST_VARIABLES };
static struct buf files[ARRAY_LEN(variables)];

void trust_read_files(void)
{
    for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
        const char *path = getenv(variables[i]);

        if (path && file_read_at(AT_FDCWD, path, 0, FILE_LIMIT, &files[i]) < 0)
            buf_free(&files[i]);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (str_eq(buf_str(&files[earlier]), buf_str(&files[i])))
                buf_free(&files[i]);
    }
}

static void add_file(X509_STORE *store, const struct buf *file)
{
    BIO *text = BIO_new_mem_buf(buf_str(file), (int)file->length);

    for (X509 *root; text && (root = PEM_read_bio_X509_AUX(text, NULL, NULL, NULL)); X509_free(root))
        X509_STORE_add_cert(store, root);
    BIO_free(text);
}

/* Whether the folder names its certificates by hash, so that only the one that is needed is read. */
static bool is_indexed(const char *path)
{
    DIR *folder = opendir(path);
    bool found = false;

    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = str_ends(entry->d_name, ".0");
    if (folder)
        closedir(folder);
    return found;
}

void trust_fill(X509_STORE *store)
{
    const char *folder = getenv("SSL_CERT_DIR");

    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        add_file(store, &files[i]);
        buf_free(&files[i]);
    }
    if (folder)
        X509_STORE_load_path(store, folder);
    if (is_indexed(X509_get_default_cert_dir()))
        X509_STORE_load_path(store, X509_get_default_cert_dir());
    else
        X509_STORE_load_file(store, X509_get_default_cert_file());
    ERR_clear_error();
}
