#!/usr/bin/env bash
# usage: record.sh [SUITE...]
#
# Runs the cases of these suites, or of all, on real LibTorch, and writes recorded/SUITE.txt.
# LIBTORCH names the folder that holds its include/ and lib/, as made by
#
#   micromamba create -p "$LIBTORCH" -c conda-forge pytorch-cpu=2.13
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
root=$(readlink -f "$here/../..")
: "${LIBTORCH:?must name the folder of a real LibTorch}"
work=${XDG_CACHE_HOME:-$HOME/.cache}/tarry/oracle
flags=(-std=c++20 -O0 -w -isystem "$LIBTORCH/include" -isystem "$LIBTORCH/include/torch/csrc/api/include")

# Parsing LibTorch's headers takes far longer than any suite, so it is done once.
header=$work/$(cksum <<<"$LIBTORCH $(g++ --version)" | cut -d' ' -f1)/libtorch.h
mkdir -p "${header%/*}"
(
  flock 9
  [[ ! -f $header.gch ]] || exit 0
  echo '#include <torch/torch.h>' >"$header"
  g++ "${flags[@]}" -x c++-header "$header" -o "$header.new"
  mv "$header.new" "$header.gch"
) 9>"$header.lock"

# Prints the name of the source's object, which it makes unless that source has been seen before.
object_of() {
  local object
  object=${header%/*}/$(cat "$1" "$here"/*.h "$here"/cases/*.h 2>/dev/null | sha1sum | cut -c-16).o
  if [[ ! -f $object ]]; then
    g++ "${flags[@]}" -I"$root" -include "$header" -c "$1" -o "$object.$$" || exit
    mv "$object.$$" "$object"
  fi
  echo "$object"
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
shared=()
for source in suite operands observe record/main; do shared+=("$(object_of "$here/$source.cpp")"); done

(($# > 0)) || set -- "$here"/cases/*.cpp
for suite in "$@"; do
  suite=$(basename "$suite" .cpp)
  cases=$(object_of "$here/cases/$suite.cpp")
  g++ "$cases" "${shared[@]}" -o "$scratch/record" \
    -L"$LIBTORCH/lib" -Wl,-rpath,"$LIBTORCH/lib" -ltorch -ltorch_cpu -lc10
  if ! OMP_NUM_THREADS=1 TORCH_CPP_LOG_LEVEL=ERROR "$scratch/record" >"$scratch/text"; then
    tail -n 15 "$scratch/text"
    exit 1
  fi
  cp "$scratch/text" "$here/recorded/$suite.txt"
done
