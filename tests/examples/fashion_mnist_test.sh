#!/usr/bin/env bash
# usage: fashion_mnist_test.sh FASHION_MNIST
# The example learns made-up images in which the label says which rows are bright.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

# Big-endian, and below 65,536.
words() { for word in "$@"; do printf '\\0\\0\\x%02x\\x%02x' $((word >> 8)) $((word & 255)); done; }

# write_set PREFIX COUNT. The pixels are characters: a space is dark, and a tilde bright.
write_set() {
  printf '%b' "$(words 2051 "$2" 28 28)" >"$1-images-idx3-ubyte"
  printf '%b' "$(words 2049 "$2")" >"$1-labels-idx1-ubyte"
  local i above bright='~~~~~~~~~~~~~~~~~~~~~~~~~~~~'
  for ((i = 0; i < $2; ++i)); do
    above=$((i % 10 * 2 * 28 + RANDOM % 28))
    printf '%*s%s%*s' "$above" '' "$bright$bright" $((26 * 28 - above)) '' >>"$1-images-idx3-ubyte"
    printf '%b' "\\x0$((i % 10))" >>"$1-labels-idx1-ubyte"
  done
}

RANDOM=1
write_set train 650
write_set t10k 50
"$1" . 3 | tee log
awk '$1 == "epoch" { accuracy = $7 + 0 } END { exit NR != 3 || accuracy < 95 }' log

expect 2 "usage: fashion_mnist FOLDER [EPOCHS]" "$1" . 0
