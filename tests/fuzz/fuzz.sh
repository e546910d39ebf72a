#!/usr/bin/env bash
# usage: fuzz.sh archive|pickle|safetensors|dump|text [SECONDS]
#
# Runs libFuzzer on one of the readers, under ASan and UBSan, for ten minutes by default. It needs
# clang and libclang-rt-dev, of version 16 or later for the last two: CXX=clang++-22 picks one. An
# input that fails is left among the seeds, to be committed with its fix; the tests replay them. The
# corpus grows in build/fuzz from run to run.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
root=$(readlink -f "$here/../..")
work=$root/build/fuzz
reader=${1:-}
case $reader in
  archive | pickle | safetensors)
    sources=("$root"/core/serialize/formats/*.cpp)
    libraries=(-lzip)
    seeds=("$here/seeds" "$root/tests/exchange/samples")
    # A reader that allocates 64 MiB for an input of 16 KiB has believed a size that it should not.
    options=(-malloc_limit_mb=64 -dict="$here/words.dict")
    ;;
  dump | text)
    cmake --build "$root/build" --target ir/dump.pb.cc # The build also has the page's text.
    sources=("$root"/ir/{.,dump,ops,passes,text}/*.cpp "$root"/tools/inspect/*.cpp "$root/build/ir/dump.pb.cc")
    libraries=(-lprotobuf-lite)
    seeds=("$here/${reader}_seeds")
    # A value's number, which is below 2^22, sizes the table of their types.
    options=(-malloc_limit_mb=1024 -rss_limit_mb=4096 -entropic_scale_per_exec_time=1
      -dict="$here/graph_words.dict")
    ;;
  *) echo "usage: fuzz.sh archive|pickle|safetensors|dump|text [SECONDS]" >&2 && exit 2 ;;
esac

mkdir -p "$work/corpus/$reader"
clang=("${CXX:-clang++}" -std=c++20 -O1 -g1 "-fsanitize=fuzzer,address,undefined"
  -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS -Wno-deprecated-declarations
  -I"$root" -I"$root/ir/include" -isystem "$root/build/ir" -isystem "$root/build/tools/inspect")
objects=()
for source in "${sources[@]}" "$here/entry.cpp" "$here/$reader.cpp"; do
  objects+=("$work/$(basename "$(dirname "$source")")_${source##*/}.o")
  printf '%s\0' "$source" -o "${objects[-1]}"
done >"$work/$reader.arguments"
xargs -0 -a "$work/$reader.arguments" -n 3 -P "$(nproc)" ccache "${clang[@]}" -c
"${clang[@]}" "${objects[@]}" "${libraries[@]}" -lfmt -o "$work/$reader"

"$work/$reader" -max_total_time="${2:-600}" -max_len=16384 -timeout=10 "${options[@]}" \
  -artifact_prefix="${seeds[0]}/" -print_final_stats=1 "$work/corpus/$reader" "${seeds[@]}"
