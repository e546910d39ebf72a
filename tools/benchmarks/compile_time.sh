#!/usr/bin/env bash
# usage: compile_time.sh [ROUNDS [SOURCE...]]
#
# Compiles LibTorch programs against Tarry's headers and against real LibTorch's, in turn, with -O2
# and no precompiled header. By default they are those of tests/dropin. It needs a configured build
# in BUILD (by default, build/). LIBTORCH names the folder that holds LibTorch's include/.
set -euo pipefail

root=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
: "${LIBTORCH:?must name the folder of a real LibTorch}"
rounds=${1:-1}
sources=("${@:2}")
((${#sources[@]} > 0)) || sources=("$root"/tests/dropin/programs/*.cpp)

# Tarry's CMake targets add -g1, and LibTorch needs C++20.
tarry=(-std=c++17 -g1 -isystem "$root/core/libtorch" -isystem "${BUILD:-$root/build}/libtorch"
  -isystem "$root/core/include" -isystem "$root/ir/include")
libtorch=(-std=c++20 -DUSE_DISTRIBUTED -DUSE_C10D_GLOO -isystem "$LIBTORCH/include"
  -isystem "$LIBTORCH/include/torch/csrc/api/include")

# seconds SOURCE FLAG...
seconds() {
  local TIMEFORMAT=%R
  { time g++ -O2 -w -c -o /dev/null "$@" 2>&3; } 3>&2 2>&1
}

printf '%-30s %7s %9s %6s\n' program Tarry LibTorch ratio
for source in "${sources[@]}"; do
  for ((round = 0; round < rounds; ++round)); do
    own=$(seconds "$source" "${tarry[@]}")
    peer=$(seconds "$source" "${libtorch[@]}")
    awk -v name="${source##*/}" -v own="$own" -v peer="$peer" \
      'BEGIN { printf "%-30s %5.1f s %7.1f s %6.3f\n", name, own, peer, own / peer }'
  done
done
