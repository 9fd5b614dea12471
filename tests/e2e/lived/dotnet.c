/* .NET: two projects, and a package from a feed that the user's NuGet.Config names. */
#include "tests/e2e/lived/lived.h"

#define PROJECT(inside) \
    "<Project Sdk=\"Microsoft.NET.Sdk\">\n<PropertyGroup><TargetFramework>net10.0</TargetFramework>\n" inside END
#define END "</Project>\n"

Test(heavy, dotnet)
{
    const struct lived project = {
        .needs = "dotnet",
        .ignored = "[Dd]ebug/\n[Rr]elease/\n[Bb]in/\n[Oo]bj/\n*.user\n*.log\n*.binlog\nartifacts/\n",
        .files = {
            { "@home@/.nuget/NuGet/NuGet.Config",
              "<configuration><packageSources><add key=\"own\" value=\"@ws@/feed\" /></packageSources>\n"
              "<packageSourceCredentials><own><add key=\"Username\" value=\"me\" />\n"
              "<add key=\"ClearTextPassword\" value=\"@secret@\" /></own></packageSourceCredentials></configuration>\n" },
            { "@out@/words/words.csproj", PROJECT("</PropertyGroup>") },
            { "@out@/words/Words.cs", "public class Words { public const string Hello = \"hello\"; }\n" },
            { "lib/lib.csproj", PROJECT("</PropertyGroup>") },
            { "lib/Lib.cs", "public class Lib { public const string Word = \"first\"; }\n" },
            { "app/app.csproj", PROJECT("<OutputType>Exe</OutputType></PropertyGroup><ItemGroup>"
                                        "<ProjectReference Include=\"../lib/lib.csproj\" />"
                                        "<PackageReference Include=\"words\" Version=\"1.0.0\" /></ItemGroup>") },
            { "app/Program.cs", "using var only = new System.Threading.Mutex(true, \"app\");\n"
                                "System.Console.WriteLine(Words.Hello + \" \" + Lib.Word);\n" },
        },
        .setup = "mkdir feed && dotnet pack @out@/words -o feed",
        /* The user's own build servers would outlive the test. */
        .env = { "PATH=@lived@/conda/lib/dotnet:/usr/bin:/bin:@lived@/conda/bin", "DOTNET_ROOT=@lived@/conda/lib/dotnet", "UseSharedCompilation=false",
                 "MSBUILDDISABLENODEREUSE=1", "DOTNET_CLI_TELEMETRY_OPTOUT=1" },
        .outputs = { "app/bin", "app/obj" },
        .varies = { "*/obj" },
        .steps = {
            OUTSIDE("dotnet build app"),
            { "app/bin/Debug/*/app", .out = "hello first" },
            { "sed -i s/first/second/ lib/Lib.cs && dotnet build app && dotnet run --no-build --project app",
              .out = "hello second" },
            { .line = "dotnet new classlib -o more --no-restore" },
            OUTSIDE("dotnet run --project app", .out = "hello second"),
        },
    };

    lived_run(job_world(VARIANT_PLAIN), &project);
}
