/* Terraform, with its provider in the user's plugin cache. State and variables are secret. */
#include "tests/e2e/lived/lived.h"

Test(heavy, terraform)
{
    const struct lived project = {
        .needs = "terraform",
        .ignored = ".terraform/\n*.tfstate\n*.tfstate.*\ncrash.log\n*.tfvars\n*.tfvars.json\noverride.tf\n"
                   "*_override.tf\n.terraform.tfstate.lock.info\n.terraformrc\n",
        .files = {
            { "@home@/.terraformrc", "plugin_cache_dir = \"$HOME/.terraform.d/plugin-cache\"\n"
                                     "credentials \"a.example.org\" {\n  token = \"@secret@\"\n}\n" },
            { "@home@/.terraform.d/credentials.tfrc.json",
              "{ \"credentials\": { \"b.example.org\": { \"token\": \"@secret@\" } } }\n" },
            { "main.tf", "variable \"word\" { default = \"default\" }\nmodule \"part\" { source = \"./part\" }\n"
                         "resource \"null_resource\" \"a\" { triggers = { word = var.word } }\n" },
            { "part/main.tf", "output \"two\" { value = 2 }\n" },
        },
        .setup = "cp -r @lived@/conda/plugins ~/.terraform.d && mkdir ~/.terraform.d/plugin-cache && terraform init",
        .env = { "PATH=/usr/bin:/bin:@lived@/conda/bin", "TF_CLI_ARGS=-no-color", "CHECKPOINT_DISABLE=1" },
        .varies = { "*.tfstate" },
        .steps = {
            OUTSIDE("terraform validate"),
            { "terraform validate 2>&1", .out = "Success!" },
            { "terraform fmt -recursive && terraform init && terraform plan -lock=false", .out = "1 to add" },
            OUTSIDE("echo 'word = \"@secret@\"' >my.auto.tfvars"),
            /* Terraform reports this as an error, and then goes on. */
            { "terraform plan -lock=false 2>&1", .out = "Failed to read variables file",
              .notice = "read my.auto.tfvars", .alone = true },
            OUTSIDE("terraform apply -auto-approve"),
            { "terraform validate", .out = "Success!", .options = ARGS("--allow-read", "my.auto.tfvars") },
            { "terraform show", .denial = "terraform.tfstate" },
            { "terraform plan", .out = "No changes",
              .options = ARGS("--allow-write", "terraform.tfstate", "--allow-read", "my.auto.tfvars") },
            OUTSIDE("terraform plan", .out = "No changes"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
