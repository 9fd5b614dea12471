#!/usr/bin/env bash
# The timed workloads, for scripts/bench.
# shellcheck disable=SC2016,SC2034,SC2154 # Lines are expanded when they run; variables are shared with scripts/bench.

workloads=()
declare -A inputs targets lines befores afters pegg_options

# workload NAME INPUT TARGET LINE [BEFORE [AFTER]]
#
# TARGET is "LIMIT RUNNER", the most that pegg-run may take as a multiple of that runner's time, or "LIMIT us", or
# empty. LINE is split into words and run with no shell. BEFORE and AFTER run natively around each run, untimed, and what
# AFTER prints is compared along with the output.
workload() {
    workloads+=("$1")
    inputs[$1]=$2 targets[$1]=$3 lines[$1]=$4 befores[$1]=${5-} afters[$1]=${6-}
}

list_files() {
    find "$1" -type f -printf '%p %s %m\n'
}

workload start-empty empty '0.5 bwrap' '/bin/true'
workload start-300k 300k '0.5 bwrap' '/bin/true'
workload make c '1.15 native' 'make -j2' 'rm -f app src/*.[od]; mkdir -p tmp' ./app
workload cargo rust '1.15 native' 'cargo build --offline -j2' 'rm -rf target; mkdir -p tmp' target/debug/app
workload npm node '1.15 native' 'npm test'
workload python 8k '1.15 native' 'python3 -c "import argparse, asyncio, concurrent.futures, decimal, email.mime.text, \
http.server, json, logging.handlers, multiprocessing, pydoc, sqlite3, ssl, tarfile, unittest, urllib.request, \
xml.dom.minidom, zipfile"'
workload git-packages packages '1.25 native' 'git status'
workload git-80k 80k '1.25 native' 'git status'
workload find-8k 8k '1.5 native' 'find . -name "*.c"'
# Not dot files: the peers list some that they refuse to open, which would change grep's exit status.
workload grep-packages packages '1.5 native' 'grep -rn TODO *'
workload grep-8k 8k '1.5 native' 'grep -rn FIXME *'
workload rg-packages packages '1.5 native' 'rg -n TODO .'
workload rg-8k 8k '1.5 native' 'rg -n FIXME .'
workload switch packages '2 native' \
    'sh -c "git switch --quiet other && cat packages/date-fns/add.js && git switch --quiet main"' \
    'git switch --quiet --force main' 'git status --short --branch'
workload copy packages '2.2 native' 'sh -c "cp -r packages/date-fns copy && cat copy/fp/add.js && rm -rv copy"' \
    'rm -rf copy' ls
workload clone packages '' 'git clone --quiet . copy' 'rm -rf copy' 'list_files copy/packages; rm -rf copy'
workload install installed '1.15 native' 'npm ci --offline --silent "${npm_options[@]}"' \
    'rm -rf node_modules' 'list_files node_modules'
workload remove installed '' 'rm -rf node_modules' restore_modules ls
workload deep deep '' 'find whole -name "*.txt"'
workload execs 8k '1.5 native' "sh -c 'i=0; while [ \$i -lt 1000 ]; do /bin/true; i=\$((i + 1)); done; echo \$i'"
workload unpack archive '2.7 native' 'tar --no-same-owner -xf release.tar' 'rm -rf release-1.0' \
    'list_files release-1.0'
workload open 8k '20 us' '"$load" open "$(git ls-files "src/*/*/*/*.c" | sed -n 1p)"'
workload go golang '1.25 native' 'env GOCACHE="$PWD/build/cache" go build -buildvcs=false -o build/app .' \
    'stamp_go; rm -f build/app; mkdir -p tmp' build/app
workload tcp empty '1.1 native' '"$load" tcp 512'
workload udp empty '' '"$load" udp 4000'
pegg_options[udp]=--no-network

# What an agent runs between edits, in the repository of 8,000 files. $file is a source file there.
mix=(
    'pwd'
    'ls packages'
    'ls -l lib'
    'cat README.md'
    'head -n 50 "$file"'
    'sed -n 20,80p "$file"'
    'wc -l "$file"'
    'git status --short -- src lib'
    'git diff'
    'git log --oneline -n 10'
    'git show --stat HEAD'
    'git blame "$file"'
    'git branch --all'
    'rg -n "parser_token\(" src'
    'rg --files -g "*.py" tests'
    'grep -rn FIXME tools'
    'find src -name "router_*"'
    'python3 -m json.tool package.json'
    'node -p "require(\"./package.json\").version"'
    'sh -c "mkdir try && cp README.md try && sed -i s/Example/Sample/ try/* && cat try/* && rm -r try"'
)
