#!/usr/bin/env bash
# usage: cli_cases_test.sh FOLDER_OF_PROGRAMS
#
# Runs each `console` block of docs/cli.md, and compares what its last command prints with the page.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/../scripts/common.sh"
PATH=$1:$PATH

awk '/^```console$/ { file = "case" ++n; next } /^```$/ { file = "" } file { print >file }' \
  "$root/docs/cli.md"
for block in case*; do
  while read -ra command; do
    "${command[@]}" >printed 2>complaints </dev/null || true
  done < <(sed -n 's/^\$ //p' "$block")
  expect 0 "" diff <(grep -v '^\$ ' "$block") <(cat printed complaints)
done
expect 0 "" test -f case3

# The loop with no mistake has none of those answers.
tarry launch -n 2 --dump none -- mistakes none
expect 0 "Nothing is wrong in 4 plans of 2 ranks, with 104 collectives compared." tarry check none
tarry explain none >printed
expect 1 "" grep -E 'splits the steady step|holds back [0-9]{2}' printed
