#!/usr/bin/env bash
# usage: install_test.sh BUILD_DIR CXX_COMPILER GENERATOR HAS_CUDA
# A strict C++17 project builds against an installed tree that has since moved, and trains with it.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/common.sh"

cmake --install "$1" --prefix "$PWD/installed"
mv installed 'moved prefix'
prefix="$PWD/moved prefix"
expect 1 '' grep -rIlF -e "$root" -e "$PWD/installed" "$prefix"

# The GPU back end lies beside the library. What stands in for NVIDIA's libraries stays behind.
libraries=$(find "$prefix" -type f -name '*.so*' -printf '%f\n' | sed 's/[-.].*//' | LC_ALL=C sort)
expect 0 "libtarry$([[ $4 == OFF ]] || printf '\nlibtarry_cuda')" echo "$libraries"

# The compiler would keep quiet about the headers if they counted as the system's.
cp -r "$root/examples/standalone" consumer
cmake -S consumer -B build -G "$3" -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_CXX_COMPILER="$2" \
  -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON \
  -DCMAKE_CXX_FLAGS='-Wall -Wextra -Wpedantic -Werror'
cmake --build build

[[ $(ldd build/fit_line) == *"=> $prefix/"*libtarry.so* ]]
expect 0 'y = 2.000 x + 1.000' "$prefix/bin/tarry" launch -n 2 -- build/fit_line
