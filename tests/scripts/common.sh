# shellcheck shell=bash
# What the tests of the scripts share. Each runs in an empty folder of its own.
set -euo pipefail

export root
root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect STATUS OUTPUT COMMAND... ends the test unless the command prints just that and exits so.
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  if [[ $status != "$1" || $output != "$2" ]]; then
    printf '%s\nexpected status %s and:\n%s\ngot status %s and:\n%s\n' \
      "${*:3}" "$1" "$2" "$status" "$output"
    exit 1
  fi
}

# functions NM_ARGUMENT... lists the names, without tarry::, of the functions that nm finds.
functions() { nm --demangle "$@" | sed -nE 's/^.{16} [TU] tarry::([^(]*)\(.*/\1/p' | sed 's/\[abi:.*//' | sort -u; }
