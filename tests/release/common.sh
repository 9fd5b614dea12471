#!/usr/bin/env bash
# What the release tests share: a temp folder, and checks that count failures.
# shellcheck disable=SC2034 # The tests use these variables.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT
failures=0

# expect WHAT PATTERN ACTUAL
expect() {
    # shellcheck disable=SC2053 # It is a pattern.
    if [[ $3 != $2 ]]; then
        printf 'FAILED: %s\n  expected: %s\n  got:      %s\n' "$1" "$2" "$3"
        failures=$((failures + 1))
    fi
}
