/* Real clients authenticate with a placeholder, with no flag and no proxy variable. */
#include "tests/e2e/proxy/site.h"

#define LEND ARGS("--credential", "TOKEN@api.test")
#define BEARER "Bearer " SITE_VALUE " |"

/* Only the proxy is told of the servers' CA, by a variable that none of these clients reads. */
#define CLIENT_ENV ARGS("TOKEN=" SITE_VALUE, "GIT_SSL_CAINFO=@root@/site/site-ca.crt", "PATH=/usr/bin:/bin")

static void expect_authenticates(const struct site *site, const char *line, const char *login)
{
    struct run *run = SITE_RUN(site, .options = LEND, .shell = line, .env = CLIENT_ENV);

    expect_clean(run, "ok\n");
    expect_err(run, "");
    expect_site_got(site, run, login);
}

Test(clients, curl_node_and_python)
{
    struct site *site = site_new(VARIANT_PLAIN);

    expect_authenticates(site, "curl -sS -H \"Authorization: Bearer $TOKEN\" https://api.test/", BEARER);
    expect_authenticates(site, "env -i curl -sS -u me:$TOKEN https://api.test/", "Basic me:" SITE_VALUE " |");
    expect_authenticates(site,
                         "node -e 'fetch(\"https://api.test/\", { headers: { authorization: `Bearer "
                         "${process.env.TOKEN}` } }).then(r => r.text()).then(text => process.stdout.write(text))'",
                         BEARER);
    expect_authenticates(
        site,
        "python3 -c 'import os, urllib.request as u; print(u.urlopen(u.Request(\"https://api.test/\", "
        "headers={\"Authorization\": \"Bearer \" + os.getenv(\"TOKEN\")})).read().decode(), end=\"\")'",
        BEARER);
    /* Requests has roots of its own. */
    expect_authenticates(
        site,
        "python3 -c 'import os; from pip._vendor import requests; "
        "print(requests.get(\"https://api.test/\", auth=(\"me\", os.getenv(\"TOKEN\"))).text, end=\"\")'",
        "Basic me:" SITE_VALUE " |");
}

Test(clients, a_value_in_the_dotenv_file_works_through_the_masked_copy)
{
    struct site *site = site_new(VARIANT_USER | VARIANT_NO_SHIM);

    world_write(site->world, ".env", "TOKEN=\"" SITE_VALUE "\" # note\r\n");
    struct run *run = SITE_RUN(site, .options = LEND, .env = ARGS("SSL_CERT_FILE=@root@/site/site-ca.crt"),
                               .shell = "unset TOKEN; . ./.env; curl -sS --oauth2-bearer $TOKEN https://api.test/");
    expect_out(run, "ok\n");
    expect_site_got(site, run, BEARER);
}

Test(clients, git_clones_and_pushes_with_no_set_up)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct world *world = site->world;

    world_write(world, "@home@/.gitconfig",
                "[user]\nname = A\nemail = a@example.org\n[credential]\nhelper = store\n"
                "[http]\nsslCAInfo = @out@/company.crt\n");
    run_setup(world, "cp site-ca.crt @out@/company.crt; git init -q --bare -b main @root@/site/repo.git");
    struct run *run = SITE_RUN(site, .options = LEND,
                               .shell = "git clone -q https://api.test/git/repo.git copy && cd copy && "
                                        "git commit -q --allow-empty -m pushed && git push -q origin HEAD:main");
    expect_clean(run, "");
    expect_site_got(site, run, "Basic x-access-token:" SITE_VALUE " |");
    cr_expect_str_eq(run_setup(world, "git -C @root@/site/repo.git log --format=%s"), "pushed\n");

    run = SITE_RUN(site, .options = ARGS("--credential", "TOKEN@*.wild.test:8443"),
                   .shell = "git -c credential.username=me ls-remote https://a.wild.test:8443/git/repo.git");
    expect_out_has(run, "refs/heads/main");
    expect_site_got(site, run, "Basic me:" SITE_VALUE " |");
    run = SITE_RUN(site, .options = LEND, .shell = "git ls-remote https://you@api.test/git/repo.git </dev/null");
    expect_out_has(run, "refs/heads/main");
    expect_site_got(site, run, "Basic you:" SITE_VALUE " |");
    /* A user name that is stored with a remote is read as a login, and so left out. */
    run_setup(world, "git -C copy remote set-url origin https://you@api.test/git/repo.git");
    run = SITE_RUN(site, .options = LEND, .shell = "git -C copy fetch </dev/null");
    expect_status(run, 0);
    expect_err_has(run, "is read without its logins, so git sends none but a lent one");
    expect_site_got(site, run, "Basic x-access-token:" SITE_VALUE " |");
    /* The user's own authority still holds for other hosts, which get no login. */
    run = SITE_RUN(site, .options = LEND,
                   .shell = "git -c credential.helper= ls-remote https://other.test/git/repo.git </dev/null");
    expect_err_has(run, "could not read Username");
    expect_site_got_no_value(site, run, "https://other.test:443 GET /git/repo.git");
}

Test(slow_clients, npm_installs_from_a_private_registry)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct world *world = site->world;

    world_write(world, "package.json", "{}");
    world_write(
        world, "@home@/.npmrc",
        "registry=https://api.test/\n//api.test/:_authToken=${TOKEN}\n//other.test/:_authToken=hush\naudit=false\n");
    world_write(world, "@out@/package/package.json", "{\"name\":\"two\",\"version\":\"1.0.0\"}");
    world_write(world, "@out@/package/index.js", "console.log('two')\n");
    world_write(world, "@root@/site/two",
                "{\"name\":\"two\",\"dist-tags\":{\"latest\":\"1.0.0\"},\"versions\":{\"1.0.0\":{\"name\":\"two\","
                "\"version\":\"1.0.0\",\"dist\":{\"tarball\":\"https://api.test/two.tgz\"}}}}");
    run_setup(world, "tar -C @out@ -czf @root@/site/two.tgz package");
    struct run *run = SITE_RUN(site, .options = LEND, .env = CLIENT_ENV,
                               .shell = "npm install --silent two && node node_modules/two && "
                                        "! grep hush $npm_config_userconfig");
    expect_clean(run, "two\n");
    const char *received = site_received(site);
    cr_expect(strstr(received, "GET /two.tgz") && count_occurrences(received, BEARER) == 2, "%s", received);
}

Test(slow_clients, cargo_uses_a_private_registry)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct world *world = site->world;

    world_write(world, "@out@/index/config.json", "{\"dl\":\"https://api.test/dl\",\"api\":\"https://api.test\"}");
    run_setup(world, "cd @out@/index; git init -q -b master; git add -A; git -c user.name=A -c user.email=a@b "
                     "commit -qm start; git clone -q --bare . @root@/site/index.git");
    world_write(world, "@root@/site/api/v1/crates/two/owners", "{\"users\":[{\"id\":1,\"login\":\"me\"}]}");
    world_write(world, ".cargo/config.toml",
                "[net]\ngit-fetch-with-cli = true\n[registries.own]\nindex = \"https://api.test/git/index.git\"\n");
    struct run *run = SITE_RUN(site, .options = LEND, .env = CLIENT_ENV,
                               .shell = "CARGO_REGISTRIES_OWN_TOKEN=$TOKEN cargo owner --registry own --list two");
    expect_clean(run, "me\n");
    expect_site_got(site, run, "Authorization: " SITE_VALUE " |");
}

Test(slow_clients, a_static_go_program)
{
    struct site *site = site_new(VARIANT_PLAIN);

    cr_assert_eq(RUN(site->world, .native = true, .seconds = 300,
                     .shell = "CGO_ENABLED=0 GOCACHE=" PEGG_BUILD_DIR "/go-cache go build -o get get.go")
                     ->status,
                 0);
    expect_authenticates(site, "./get https://api.test/", BEARER);
    expect_authenticates(site, "env -i TOKEN=$TOKEN ./get https://api.test/", BEARER);
}

Test(slow_clients, java_with_either_kind_of_keystore)
{
    struct site *site = site_new(VARIANT_PLAIN);

    run_setup(site->world, "javac Get.java; mkdir own; keytool -J-Dkeystore.pkcs12.certProtectionAlgorithm=NONE "
                           "-J-Dkeystore.pkcs12.macAlgorithm=NONE -importcert -noprompt -file site-ca.crt "
                           "-storetype pkcs12 -keystore own/cacerts 2>&1");
    expect_authenticates(site, "java Get https://api.test/", BEARER);
    expect_authenticates(site, "java -Djavax.net.ssl.trustStorePassword=changeit Get https://api.test/", BEARER);
    struct run *run = SITE_RUN(site, .options = LEND, .env = CLIENT_ENV,
                               .shell = "java -Djavax.net.ssl.trustStore=own/cacerts Get https://api.test/ "
                                        "https://other.test/");
    expect_clean(run, "ok\nok\n");
    expect_site_got(site, run, "https://other.test:443 GET /");
}

Test(clients, the_machines_trust_store_is_as_it_was_to_those_who_copy_it)
{
    struct site *site = site_new(VARIANT_PLAIN);
    const char *line = "cksum /etc/ssl/certs/ca-certificates.crt";

    expect_clean(SITE_RUN(site, .options = LEND, .shell = line), run_setup(site->world, line));
}

Test(clients, an_authority_that_a_run_could_have_written_gets_no_value)
{
    const char *line = "curl -sS --oauth2-bearer $TOKEN https://api.test/";
    struct site *site = site_new(VARIANT_PLAIN);

    run_setup(site->world, "ln -s @root@/site/site-ca.crt link.crt; cp site-ca.crt @out@; openssl rehash @out@");
    static const struct {
        const char *variable, *grant;
    } rows[] = {
        { "NODE_EXTRA_CA_CERTS=@ws@/site-ca.crt", "--allow-read=@out@" },
        { "REQUESTS_CA_BUNDLE=link.crt", "--allow-read=@out@" },
        { "SSL_CERT_DIR=/etc/ssl/certs:@out@", "--allow-write=@out@" },
    };
    for (size_t i = 0; i < ARRAY_LEN(rows); i++) {
        struct run *run = SITE_RUN(site, .options = ARGS("--credential=TOKEN@api.test", rows[i].grant), .shell = line,
                                   .env = ARGS("TOKEN=" SITE_VALUE, rows[i].variable));

        expect_site_got_no_value(site, run, NULL);
        expect_err_has(run, "since runs can write there");
    }
    struct run *run =
        SITE_RUN(site, .options = LEND, .shell = line, .env = ARGS("TOKEN=" SITE_VALUE, rows[2].variable));
    expect_clean(run, "ok\n");
    expect_site_got(site, run, BEARER);
}

Test(search, finds_no_value_and_no_key_outside_the_supervisor)
{
    struct site *site = site_new(VARIANT_PLAIN);
    struct world *world = site->world;

    if (product_is_sanitized())
        cr_skip_test("a sanitizer's memory is too large to search");
    for (int is_in_file = 0; is_in_file < 2; is_in_file++) {
        world_write(world, ".env", is_in_file ? "TOKEN=" SITE_VALUE "\n" : "");
        struct run *run = SITE_START(
            site, .options = ARGS("--credential=TOKEN@api.test", "--log"),
            .env =
                ARGS("SSL_CERT_FILE=@root@/site/site-ca.crt", "TMPDIR=@out@", is_in_file ? "A=" : "TOKEN=" SITE_VALUE),
            .shell = ". ./.env; env >seen; exec 3<.env; curl -sSiN -u me:$TOKEN https://api.test/echo -o reply "
                     "--next -sSN --oauth2-bearer $TOKEN https://api.test/events; true");

        run_await(run, "data: first");
        expect_site_got(site, run, BEARER);
        world_mark(world, "@pid@", "%d", run->pid);
        const char *report = run_setup(world, "python3 search.py @pid@ @ws@ @home@ @out@ 2>&1 | sort -u");
        /* The supervisor and the user's own file are the controls. */
        cr_expect_str_eq(report,
                         test_keep(xformat("%sfound in the memory of pegg-run\nsearched curl\nsearched pegg-keeper\n"
                                           "searched pegg-run\nsearched pegg-sweeper\nsearched sh\n",
                                           is_in_file ? "found in .env\n" : "")),
                         "%s", report);
        SITE_RUN(site, .native = true, .shell = "curl -sS https://api.test/release");
        expect_out_has(run_wait(run), "data: second");
    }
    cr_expect_str_eq(run_setup(world, "grep -rl canary @home@; grep -rl TOKEN @home@/.pegg/logs | wc -l"), "2\n");
}
