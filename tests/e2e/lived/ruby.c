/* Ruby with Bundler, which keeps logins beside its settings, in the project and in the home folder. */
#include "tests/e2e/lived/lived.h"

#define MAKE_GEM(name)                                                                                           \
    "(cd @out@ && echo 'puts \"" name " loaded\"' >lib/" name ".rb && echo \"Gem::Specification.new('" name      \
    "', '1') { |s| s.summary = s.author = 'x'; s.files = ['lib/" name ".rb'] }\" >spec && gem build -q spec -o " \
    "@ws@/vendor/cache/" name "-1.gem)"

Test(heavy, ruby)
{
    const struct lived project = {
        .needs = "ruby bundle rake",
        .ignored = "/coverage/\n/pkg/\n/tmp/\n/.bundle/\n/vendor/bundle\n/log/*\n/config/master.key\n",
        .files = {
            { "@home@/.gemrc", "gem: --no-document\n" },
            { "Gemfile", "source 'http://127.0.0.1:1'\ngem 'greet'\n" },
            { "app.rb", "require 'greet'\n" },
        },
        .setup = "mkdir -p @out@/lib vendor/cache && " MAKE_GEM("greet") " && "
                 "bundle config set --local path vendor/bundle && bundle config set --local no_prune true && "
                 "bundle config set --local gems.example.org me:@secret@ && "
                 "bundle config set --global jobs 3 && bundle config set --global nexus @secret@ && "
                 "bundle install --local && " MAKE_GEM("extra"),
        .env = { "PATH=/usr/bin:/bin" },
        .steps = {
            OUTSIDE("bundle exec ruby app.rb", .out = "greet loaded"),
            { "bundle exec ruby app.rb", .out = "greet loaded" },
            { "bundle exec ruby app.rb", .out = "greet loaded", .options = ARGS("--agent", "explorer") },
            { "bundle config get jobs && gem list rake", .out = "3" },
            { "echo \"gem 'extra'\" >>Gemfile && bundle install --local && bundle exec ruby -e 'require %q(extra)'",
              .out = "extra loaded" },
            /* Saved from the copy, the file would lose its login. */
            { "bundle config set --local frozen true", .denial = "(allow with --allow-write .bundle/config)" },
            { "bundle config set --local frozen true", .options = ARGS("--allow-write", ".bundle/config") },
            { .line = "rm -rf vendor/bundle && bundle install --local" },
            OUTSIDE("bundle exec ruby -e 'require %q(extra)' && cat .bundle/config", .out = "me:@secret@"),
        },
    };

    lived_run(job_world(VARIANT_USER), &project);
}
