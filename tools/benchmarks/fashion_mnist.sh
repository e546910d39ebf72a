#!/usr/bin/env bash
# usage: fashion_mnist.sh [THREADS [ROUNDS]]
#
# Builds examples/fashion_mnist.cpp against Tarry and against real LibTorch, and times an epoch of
# each in turn, so that a busy spell on the machine falls on both. It needs Debian's
# dataset-fashion-mnist, and a configured build in BUILD (by default, build/). LIBTORCH names the
# folder that holds LibTorch's include/ and lib/.
set -euo pipefail

root=$(readlink -f "$(dirname "$(readlink -f "$0")")/../..")
: "${LIBTORCH:?must name the folder of a real LibTorch}"
build=${BUILD:-$root/build}
threads=${1:-$(nproc)}
rounds=${2:-3}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r /usr/share/datasets/fashion-mnist "$scratch/data"
gunzip "$scratch"/data/*.gz

cmake --build "$build" --target fashion_mnist >&2
g++ -std=c++20 -O2 -isystem "$LIBTORCH/include" -isystem "$LIBTORCH/include/torch/csrc/api/include" \
  "$root/examples/fashion_mnist.cpp" -o "$scratch/on_libtorch" \
  -L"$LIBTORCH/lib" -Wl,-rpath,"$LIBTORCH/lib" -ltorch -ltorch_cpu -lc10

export CUDA_VISIBLE_DEVICES='' TARRY_THREADS=$threads OMP_NUM_THREADS=$threads
# Otherwise LibTorch's malloc returns each activation to the system, and faults it in again.
export MALLOC_MMAP_THRESHOLD_=$((32 << 20)) MALLOC_TRIM_THRESHOLD_=$((1 << 30))

# measure NAME PROGRAM
measure() {
  printf '%-9s' "$1"
  "$2" "$scratch/data" 1 | tee -a "$scratch/$1.log"
}

for ((round = 0; round < rounds; ++round)); do
  measure Tarry "$build/bin/fashion_mnist"
  measure LibTorch "$scratch/on_libtorch"
done

for name in Tarry LibTorch; do
  awk '{ print $(NF - 1) }' "$scratch/$name.log" | sort -n | awk -v name="$name" '
    { times[NR] = $1 }
    END {
      median = (times[int((NR + 1) / 2)] + times[int(NR / 2) + 1]) / 2
      printf "%-9smedian %.2f s (%.2f to %.2f)\n", name, median, times[1], times[NR]
    }'
done
