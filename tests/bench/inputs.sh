#!/usr/bin/env bash
# The benchmark's inputs, for scripts/bench. Each make_NAME fills the current folder, which is empty.
# shellcheck disable=SC2154 # scripts/bench sets $root, $build and $user_environment.

# Enters the input NAME, making it first unless it is there from the same recipes.
enter_input() {
    local folder=$HOME/$1

    if [[ ! -e $folder.made || $(<"$folder.made") != "$recipes" ]]; then
        echo "Making the input $1" >&2
        rm -rf "$folder" "$folder.made"
        mkdir "$folder"
        cd "$folder" || exit
        "make_$1"
        sync --file-system .
        echo "$recipes" >"$folder.made"
    fi
    cd "$folder" || exit
}

# Raise this when a change here, to tree.c or to root.gitignore should replace the cached inputs.
recipes=1

add_root_files() {
    cp "$root/tests/bench/root.gitignore" .gitignore
    printf '# Example\n\nA generated project.\n' >README.md
    echo 'API_TOKEN=bench-canary' >.env
}

# Git rereads files that are as new as the index, which a repository in use has few of.
commit_all() {
    add_root_files
    find . -type f -exec touch -d 2024-01-01 {} +
    git init --quiet --initial-branch=main
    git -c core.compression=1 -c core.bigFileThreshold=1 add --all
    git -c gc.auto=0 commit --quiet --message 'Import the sources'
}

make_repository() {
    local file

    "$build/tests/bench-tree" "$1" 3000
    printf '{"name": "example", "version": "1.0.0"}\n' >package.json
    commit_all
    for file in $(git ls-files 'src/*.c' | sed -n 1,12p); do
        echo '// Reviewed.' >>"$file"
        git -c gc.auto=0 commit --quiet --message "Review $file" "$file"
    done
    for file in $(git ls-files 'lib/*.c' | sed -n 1,3p); do
        echo '// In progress.' >>"$file"
    done
    echo 'Things to do.' >NOTES.md
}

make_empty() { :; }
make_8k() { make_repository 8000; }
make_80k() { make_repository 80000; }

make_300k() {
    "$build/tests/bench-tree" 300000 0
    add_root_files
}

make_archive() {
    mkdir release-1.0
    (cd release-1.0 && "$build/tests/bench-tree" 10000 3000)
    tar --create --sort=name --remove-files --file release.tar release-1.0
    add_root_files
    git init --quiet
}

# Prints stdin once for each number up to COUNT, with that number in place of @.
repeat() {
    local text i

    text=$(cat)
    for ((i = 1; i <= $1; i++)); do
        printf '%s\n' "${text//@/$i}"
    done
}

make_c() {
    local unit headers=(unistd fcntl signal pthread time math dirent sys/stat sys/socket netdb poll regex)

    mkdir src include
    printf '*.inc\n/version.h\n' >src/.gitignore
    repeat 23 <<<'int unit@(const char *text);' >include/app.h
    for unit in {1..23}; do
        {
            printf '#include <%s.h>\n' ctype errno stdint stdio stdlib string "${headers[@]:unit % 9:4}"
            echo '#include "app.h"'
            repeat $((2 + unit % 5)) <<EOF
static int step@(const char *text) {
    char line[64];
    int sum = 0, length = snprintf(line, sizeof(line), "%s-%d", text, @);
    for (int i = 0; i < length; i++)
        sum += isdigit((unsigned char)line[i]) ? atoi(line + i) : line[i] * $unit;
    return sum;
}
EOF
            echo "int unit$unit(const char *text) { return 0$(repeat $((2 + unit % 5)) <<<' + step@(text)'); }"
        } >"src/unit$unit.c"
    done
    cat >src/main.c <<EOF
#include <stdio.h>
#include "app.h"
int main(void) { printf("%d\n", 0$(repeat 23 <<<' + unit@("text")')); }
EOF
    # shellcheck disable=SC2016 # Make expands these.
    printf '%s\n' 'CFLAGS = -O2 -Wall -MMD -Iinclude' 'objects = $(patsubst %.c,%.o,$(wildcard src/*.c))' \
        'app: $(objects)' $'\t$(CC) -o $@ $^' '-include $(objects:.o=.d)' >Makefile
    commit_all
}

make_rust() {
    local crate module

    mkdir src
    cat >Cargo.toml <<EOF
[package]
name = "app"
version = "0.1.0"
edition = "2021"
[workspace]
[dependencies]
$(repeat 3 <<<'part@ = { path = "crates/part@" }')
EOF
    echo "fn main() { println!(\"{}\", 0$(repeat 3 <<<' + part@::run("a b a")')); }" >src/main.rs
    for crate in part{1..3}; do
        mkdir -p "crates/$crate/src"
        printf '[package]\nname = "%s"\nversion = "0.1.0"\nedition = "2021"\n' "$crate" >"crates/$crate/Cargo.toml"
        echo '/Cargo.lock' >"crates/$crate/.gitignore"
        {
            repeat 6 <<<'mod module@;'
            echo "pub fn run(text: &str) -> usize { 0$(repeat 6 <<<' + module@::count(text)') }"
        } >"crates/$crate/src/lib.rs"
        for module in {1..6}; do
            cat >"crates/$crate/src/module$module.rs" <<EOF
#[derive(Debug, Default, Clone, PartialEq)]
struct Entry { name: String, seen: usize }
pub fn count(text: &str) -> usize {
    let mut map = std::collections::HashMap::<&str, Entry>::new();
    for word in text.split_whitespace() {
        map.entry(word).or_insert_with(|| Entry { name: word.into(), seen: 0 }).seen += $module;
    }
    map.values().map(|entry| format!("{entry:?}").len()).sum()
}
EOF
        done
    done
    cargo generate-lockfile --offline --quiet
    commit_all
}

make_golang() {
    local package file

    mkdir -p internal/version
    printf 'module example.com/app\n\ngo 1.19\n' >go.mod
    echo 'stamp.go.tmp' >internal/.gitignore
    stamp_go
    for package in part{1..8}; do
        mkdir "internal/$package"
        for file in {1..4}; do
            cat >"internal/$package/file$file.go" <<EOF
package $package
import ("encoding/json"; "fmt"; "sort"; "strings"; "example.com/app/internal/version")
func Run$file(text string) int {
    words := strings.Fields(fmt.Sprint(text, $file))
    sort.Strings(words)
    data, _ := json.Marshal(map[string]any{"words": words, "stamped": version.Stamp != ""})
    return len(data)
}
EOF
        done
    done
    cat >main.go <<EOF
package main
import ("fmt"; $(repeat 8 <<<'"example.com/app/internal/part@"'))
func main() { fmt.Println($(repeat 8 <<<'part@.Run1("b a") +') 0) }
EOF
    commit_all
}

# An edit that no build has seen, to the package that all the others import.
stamp_go() {
    printf 'package version\n\nconst Stamp = "%s"\n' "$EPOCHREALTIME" >internal/version/stamp.go
}

make_node() {
    local package file

    for package in node_modules/package{1..120}; do
        mkdir -p "$package/lib"
        echo "{\"name\": \"${package#*/}\", \"version\": \"1.0.0\", \"main\": \"lib/index.js\"}" \
            >"$package/package.json"
        echo "module.exports = text => 0$(repeat 4 <<<' + require("./part@").step1(text)');" >"$package/lib/index.js"
        repeat 20 <<<'exports.step@ = text => text.split(/\s+/).map(word => word.length * @).reduce((a, b) => a + b);' |
            tee "$package"/lib/part{2..4}.js >"$package/lib/part1.js"
    done
    mkdir test
    echo '__snapshots__/*.new' >test/.gitignore
    for file in {1..12}; do
        repeat 10 <<<"require('assert').equal(require('package' + ($file * 10 + 1 - @))('a bc'), 12);" >"test/$file.js"
    done
    repeat 12 <<<'require("./test/@.js"); console.log("ok @");' >test.js
    echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node test.js"}}' >package.json
    commit_all
}

make_ten() {
    "$build/tests/bench-tree" 7 0
    add_root_files
}

# The branches main and other differ in each of 1,000 files.
make_branches() {
    "$build/tests/bench-tree" 1000 3000
    commit_all
    git switch --quiet --create other
    git ls-files -z ':!*.gitignore' | xargs -0 sed -i '1i // Changed.'
    git -c gc.auto=0 commit --quiet --all --message 'Change every file'
    git switch --quiet main
}

# The packages of make_node as tarballs, which npm installs with no registry.
make_tarballs() {
    local package

    make_node
    mkdir packed
    for package in package{1..120}; do
        tar --create --gzip --directory node_modules --file "packed/$package.tar.gz" "$package"
    done
    rm -r node_modules
    npm install --offline --no-audit --no-fund --silent ./packed/*
}

# 14,668 files from 105 real packages, with the cache that they came through. The date pins what these depend on.
make_installed() {
    echo '{"name": "app", "version": "1.0.0"}' >package.json
    env -i "${user_environment[@]}" npm install --before 2024-08-01 --save-exact "${npm_options[@]}" --loglevel=error \
        --omit-lockfile-registry-resolved=false \
        bootstrap-icons@1.11.3 core-js@3.37.1 date-fns@3.6.0 eslint@8.57.0 ramda@0.30.1 rxjs@7.8.1 >&2
    add_root_files
    git init --quiet
    git add .gitignore README.md package.json package-lock.json
    git commit --quiet --message 'Add the dependencies'
    rm -rf "$HOME/installed.modules"
    mv node_modules "$HOME/installed.modules"
}

# The other sandboxes can write only the working folder, so the cache is there.
npm_options=(--cache npm-cache --logs-max 0 --ignore-scripts --no-audit --no-fund)

restore_modules() {
    [[ -d node_modules ]] || cp -a "$HOME/installed.modules" node_modules
}

# Three of those packages as a repository. The branch other differs from main in 1,048 files.
make_packages() {
    (enter_input installed)
    mkdir packages
    cp -r "$HOME"/installed.modules/{date-fns,eslint,ramda} packages
    commit_all
    git clean --quiet --force -dX packages
    git switch --quiet --create other
    git ls-files '*.js' | sed -n 1,1048p | xargs -d '\n' sed -i '1i // Changed.'
    git -c gc.auto=0 commit --quiet --all --message 'Change many files'
    git switch --quiet main
    # Until the index is newer than the files, git reads them at every status.
    sleep 1
    git update-index --refresh
}

# Two chains of folders, with a file in each folder.
make_deep() {
    local depth path

    add_root_files
    git init --quiet
    for path in whole:600 quarter:150; do
        depth=${path#*:} path=${path%:*}
        for (( ; depth > 0; depth--)); do
            mkdir "$path"
            echo "Level $depth" >"$path/file.txt"
            path+=/d
        done
    done
}
