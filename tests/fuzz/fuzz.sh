#!/usr/bin/env bash
# usage: fuzz.sh archive|pickle|safetensors [SECONDS]
#
# Runs libFuzzer on one of the checkpoint readers, under ASan and UBSan, for ten minutes by default.
# It needs clang and libclang-rt-dev. An input that fails is left in seeds/, to be committed with its
# fix; the tests replay that folder. The corpus grows in build/fuzz from run to run.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
root=$(readlink -f "$here/../..")
reader=${1:-}
if [[ ! $reader =~ ^(archive|pickle|safetensors)$ ]]; then
  echo "usage: fuzz.sh archive|pickle|safetensors [SECONDS]" >&2
  exit 2
fi
work=$root/build/fuzz
mkdir -p "$work/corpus/$reader"
clang=(clang++ -std=c++20 -O1 -g1 "-fsanitize=fuzzer,address,undefined" -fno-sanitize-recover=all
  -D_GLIBCXX_ASSERTIONS -I"$root" -I"$root/ir/include")

objects=()
for source in "$root"/core/serialize/formats/*.cpp "$here/entry.cpp" "$here/$reader.cpp"; do
  objects+=("$work/$(basename "$(dirname "$source")")_${source##*/}.o")
  ccache "${clang[@]}" -c "$source" -o "${objects[-1]}"
done
"${clang[@]}" "${objects[@]}" -lzip -lfmt -o "$work/$reader"

# A reader that allocates 64 MiB for an input of 16 KiB has believed a size that it should not have.
"$work/$reader" -max_total_time="${2:-600}" -max_len=16384 -malloc_limit_mb=64 -timeout=10 \
  -dict="$here/words.dict" -artifact_prefix="$here/seeds/" -print_final_stats=1 \
  "$work/corpus/$reader" "$here/seeds" "$root/tests/exchange/samples"
