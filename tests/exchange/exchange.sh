#!/usr/bin/env bash
# usage: exchange.sh
#
# Writes samples/ anew with Tarry, real LibTorch and PyTorch, and has the last two check Tarry's
# files. exchange_test then checks theirs, and that Tarry still writes what they accepted.
# LIBTORCH names the folder that holds LibTorch's include/, lib/ and bin/python, as made by
#
#   micromamba create -p "$LIBTORCH" -c conda-forge pytorch-cpu=2.13 safetensors
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
root=$(readlink -f "$here/../..")
: "${LIBTORCH:?must name the folder of a real LibTorch}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --build "$root/build" --target exchange_samples
"$root/build/tests/exchange/exchange_samples" write "$here/samples/tarry_"

# As one unit, since LibTorch's headers are slow to parse.
g++ -std=c++20 -w -I"$root" -isystem "$LIBTORCH/include" \
  -isystem "$LIBTORCH/include/torch/csrc/api/include" -include "$here/samples.cpp" \
  "$here/program/main.cpp" -o "$scratch/peer" \
  -L"$LIBTORCH/lib" -Wl,-rpath,"$LIBTORCH/lib" -ltorch -ltorch_cpu -lc10
"$scratch/peer" write "$here/samples/libtorch_"
"$scratch/peer" check "$here/samples/tarry_"
"$LIBTORCH/bin/python" "$here/exchange.py"
echo "LibTorch and PyTorch read Tarry's files."
