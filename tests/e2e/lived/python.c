/* Python: venvs, Django with pytest, ruff and uv, and the tools that uv and mise manage. */
#include "tests/e2e/lived/lived.h"

#define INDEX "exec /usr/bin/python3 " LIVED_SOURCE "/python_index.py"
#define UV_SETTINGS "[[index]]\nurl = \"http://127.0.0.1:8080/\"\ndefault = true\n"

#define PYTHON_IGNORED                                                                                   \
    "__pycache__/\n*.py[codz]\nbuild/\ndist/\n*.egg-info/\n.coverage\nhtmlcov/\n.pytest_cache/\n*.log\n" \
    "local_settings.py\ndb.sqlite3\ndb.sqlite3-journal\n.venv\nenv/\nvenv/\n.mypy_cache/\n.ruff_cache/\n"

#define ADD_MODULE(venv, name) "echo 'print(\"" name "\")' >$(echo " venv "/lib/*/site-packages)/" name ".py"

Test(light, venv)
{
    const struct lived project = {
        .needs = "python3 bash",
        .ignored = PYTHON_IGNORED "py-3/\n",
        .env = { "PATH=/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1" },
        .steps = {
            OUTSIDE("python3 -m venv --without-pip py-3 && " ADD_MODULE("py-3", "first")),
            { "bash -c 'source py-3/bin/activate && python -m first'", .out = "first" },
            { "cat py-3/lib/*/site-packages/first.py", .out = "first", .options = ARGS("--agent", "explorer") },
            { .line = "python3 -m venv --without-pip .venv" },
            OUTSIDE(ADD_MODULE(".venv", "second")),
            { ". .venv/bin/activate && python -m second", .out = "second" },
            { .line = "rm -rf .venv" },
            OUTSIDE("py-3/bin/python -m first", .out = "first"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}

#define IN_VENV ". .venv/bin/activate && "

Test(heavy, django)
{
    const struct lived project = {
        .needs = "uv ruff /usr/bin/django-admin /usr/bin/pytest",
        .ignored = PYTHON_IGNORED,
        .files = {
            { "@home@/.config/uv/uv.toml", UV_SETTINGS },
            { "pyproject.toml", "[project]\nname = \"shop\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n"
                                "dependencies = [\"greet\"]\n[tool.ruff.lint]\nselect = [\"F401\"]\n" },
            { "more_settings", "INSTALLED_APPS += ['orders']\nSHOP = 'default'\n"
                               "LOGGING = {'version': 1, 'root': {'handlers': ['file'], 'level': 'INFO'}, 'handlers':\n"
                               "    {'file': {'class': 'logging.FileHandler', 'filename': 'app.log'}}}\n"
                               "try:\n    from .local_settings import *\nexcept ImportError:\n    pass\n" },
            { "orders/__init__.py", "" },
            { "orders/migrations/__init__.py", "" },
            { "orders/models.py", "from django.db import models\nclass Order(models.Model):\n"
                                  "    total = models.IntegerField()\n" },
            { "test_shop.py", "import logging, os, django, greet\ndef test_setup(tmp_path):\n"
                              "    os.environ['DJANGO_SETTINGS_MODULE'] = 'shop.settings'\n    django.setup()\n"
                              "    logging.info('tested')\n    (tmp_path / 'x').write_text(greet.__name__)\n" },
        },
        .setup = "django-admin startproject shop . && cat more_settings >>shop/settings.py && rm more_settings && "
                 "uv venv -q --system-site-packages -p /usr/bin/python3 && uv sync -q",
        .server = INDEX,
        .env = { "PATH=/usr/bin:/bin:@lived@/conda/bin" },
        .outputs = { ".ruff_cache" },
        .varies = { "*__pycache__", ".ruff_cache", "db.sqlite3", "orders/migrations", ".venv/lib/*.dist-info" },
        .steps = {
            OUTSIDE(IN_VENV "python manage.py makemigrations && python manage.py migrate && python -m pytest && "
                            "ruff check . && echo @secret@ >>app.log"),
            { IN_VENV "python -m pytest -q", .out = "1 passed" },
            { .line = "ruff check . && ruff format -q test_shop.py" },
            { "uv add -q notes && uv run python -c 'import notes' && uv run greet", .out = "hello from greet" },
            { .line = "uv remove -q notes" },
            { "cat app.log", .denial = "read app.log" },
            OUTSIDE("echo '    paid = models.BooleanField(default=False)' >>orders/models.py && " IN_VENV
                    "python manage.py makemigrations -n paid --no-header && git add -A && git commit -qm paid"),
            { IN_VENV "python manage.py migrate", .denial = "(allow with --allow-write db.sqlite3)" },
            { IN_VENV "python manage.py migrate", .out = "0002_paid... OK",
              .options = ARGS("--allow-write", "db.sqlite3") },
            OUTSIDE("echo \"SHOP = 'local'; KEY = '@secret@'\" >shop/local_settings.py && " IN_VENV
                    "python manage.py diffsettings", .out = "SHOP = 'local'"),
            { IN_VENV "python manage.py diffsettings", .denial = "read shop/local_settings.py" },
            { IN_VENV "python manage.py diffsettings", .out = "SHOP = 'local'",
              .options = ARGS("--allow-read", "shop/local_settings.py") },
            OUTSIDE("uv sync && uv run python -m pytest -q && ruff check . && grep -c tested app.log", .out = "\n3\n"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}

#define CALL(id, name)                      \
    "echo '{\"jsonrpc\":\"2.0\",\"id\":" id \
    ",\"method\":\"tools/call\",\"params\":{\"name\":\"show\",\"arguments\":{\"name\":\"" name "\"}}}'; "

Test(heavy, uvx)
{
    const struct lived project = {
        .needs = "uv uvx",
        .ignored = PYTHON_IGNORED,
        .files = { { "@home@/.config/uv/uv.toml", UV_SETTINGS }, { "todo.txt", "buy milk\n" } },
        .server = INDEX,
        .env = { "PATH=@home@/.local/bin:/usr/bin:/bin:@lived@/conda/bin" },
        .steps = {
            { "uvx greet", .out = "hello from greet" },
            OUTSIDE("uv python pin --global $(@lived@/conda/bin/python3 -V | cut -c8-) && uv tool install greet"),
            { "uvx greet && greet", .out = "hello from greet\nhello from greet" },
            { "uv venv -q && grep ^home .venv/pyvenv.cfg", .out = "@lived@/conda/bin" },
            OUTSIDE("mkfifo @out@/done; { " CALL("1", "todo.txt") CALL("2", "my-notes.md") "cat @out@/done; } | "
                    "@pegg-run@ mcp notes -- uvx -q notes 2>@out@/lines | "
                    "{ head -n 2 | grep -o 'milk\\|denied'; : >@out@/done; }; ! grep -v my-notes.md @out@/lines",
                    .out = "milk\ndenied\n"),
            OUTSIDE("uvx greet && uv tool list", .out = "greet v1.0"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}

#define MISE_PYTHON "@home@/.local/share/mise/installs/python/"

Test(heavy, mise)
{
    const struct lived project = {
        .needs = "mise",
        .ignored = "mise.local.toml\n",
        .files = {
            { "@home@/.config/mise/config.toml", "[tools]\npython = \"1\"\n[env]\nSHOP = \"mine\"\n"
                                                 "SHOP_TOKEN = \"@secret@\"\n" },
            { "service/mise.toml", "[tools]\npython = \"2\"\n[env]\nSHOP = \"service\"\n[tasks.show]\n"
                                   "run = \"python3 ../show.py\"\n" },
            { "show.py", "import os, sys\nprint(os.environ['SHOP'], sys.executable)\n" },
        },
        .setup = "for v in 1 2; do /usr/bin/python3 -m venv --without-pip " MISE_PYTHON "$v; done && "
                 "mise trust -q service/mise.toml && mise reshim",
        .env = { "PATH=@home@/.local/share/mise/shims:/usr/bin:/bin:@lived@/conda/bin", "MISE_OFFLINE=1" },
        .steps = {
            OUTSIDE("python3 show.py", .out = "mine " MISE_PYTHON "1/"),
            { "python3 show.py", .out = "mine " MISE_PYTHON "1/" },
            { "cd service && python3 ../show.py", .out = "service " MISE_PYTHON "2/" },
            { "cd service && mise run show", .out = "service " MISE_PYTHON "2/" },
            OUTSIDE("cd service && mise run show", .out = "service " MISE_PYTHON "2/"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
