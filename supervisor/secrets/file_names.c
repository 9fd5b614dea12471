#include "secrets/file_names.h"

#include "common/glob.h"

static const char *const dotenv_files[] = {
    ".env",
    ".env[-._0-9]*",
    "?*.env",
};

static const char *const secret_files[] = {
    ".dev.vars",
    ".dockercfg",
    ".git-credentials",
    ".htpasswd",
    ".my.cnf",
    ".netrc",
    ".npmrc",
    (SECRET_PARKED_PREFIX "*"),
    ".pgpass",
    ".pypirc",
    ".s3cfg",
    ".vault-token",
    "_netrc",
    "terraform.tfstate",
    "terraform.tfstate.backup",
};

/*
 * A folder called .env is a Python environment, so folders have a list of their own. In .history an editor keeps a copy
 * of every file that was saved.
 */
static const char *const secret_folders[] = {
    ".aws", ".azure", ".gnupg", ".history", ".kube", (SECRET_PARKED_PREFIX "*"),
};

static const char *const examples[] = {
    "*[-._]default",    "*[-._]defaults", "*[-._]dist",     "*[-._]example",      "*[-._]example.*", "*[-._]sample",
    "*[-._]sample.env", "*[-._]schema",   "*[-._]template", "*[-._]template.env", "*[-._]tpl",       "default.env",
    "defaults.env",     "example.env",    "sample.env",     "template.env",       "go.env",
};

void secret_each_glob(void (*visit)(const char *glob, size_t length, void *context), void *context)
{
    for (size_t i = 0; i < ARRAY_LEN(dotenv_files); i++)
        visit(dotenv_files[i], strlen(dotenv_files[i]), context);
    for (size_t i = 0; i < ARRAY_LEN(secret_files); i++)
        visit(secret_files[i], strlen(secret_files[i]), context);
    for (size_t i = 0; i < ARRAY_LEN(secret_folders); i++)
        visit(secret_folders[i], strlen(secret_folders[i]), context);
}

bool secret_is_dotenv(const char *name)
{
    return strcasestr(name, ".env") && GLOB_IN(name, dotenv_files, GLOB_FOLD_CASE) &&
           !GLOB_IN(name, examples, GLOB_FOLD_CASE);
}

bool secret_is_named(const char *name, bool is_folder)
{
    if (is_folder)
        return GLOB_IN(name, secret_folders, GLOB_FOLD_CASE);
    return secret_is_dotenv(name) || GLOB_IN(name, secret_files, GLOB_FOLD_CASE);
}
