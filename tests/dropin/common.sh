# shellcheck shell=bash
# shellcheck source=tests/scripts/common.sh
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
source "$here/../scripts/common.sh"

# matches EXPECTED COMMAND... compares words exactly, and numbers within rtol 1e-3 and atol 1e-4.
matches() {
  "${@:2}" >output
  awk -f "$here/compare.awk" "$1" output
}
