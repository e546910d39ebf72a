#!/usr/bin/env bash
# usage: package_test.sh BUILD_DIR CXX_COMPILER GENERATOR
# LibTorch programs build against CPack's archive, and print what they do with LibTorch.
# shellcheck source=tests/dropin/common.sh
source "$(dirname "$0")/common.sh"

cpack --config "$1/CPackConfig.cmake" -B packed
mkdir prefix
tar -xzf packed/tarry-*.tar.gz -C prefix --strip-components 1
cp -r "$here/projects/find" "$here/programs" .

configure() {
  cmake -S find -B "$1" -G "$generator" -DCMAKE_PREFIX_PATH="$2" -DPROGRAMS="$PWD/programs" \
    -DCMAKE_CXX_COMPILER="$compiler" -DCMAKE_CXX_EXTENSIONS=OFF -DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON \
    -DCMAKE_CXX_FLAGS='-Wall -Wextra -Wpedantic -Werror'
}
compiler=$2 generator=$3

# The prefix itself offers nothing of LibTorch's.
expect 0 '' find prefix -path prefix/tarry-torch -prune -o \( -name torch -o -name 'Torch*' \) -print

configure build "$PWD/prefix/tarry-torch"
cmake --build build --parallel 2

echo 'label 1' >sample
expect 1 $'sample:1\n  expected: label 1\n  got:      label 1.01' matches sample echo label 1.01

for source in programs/*.cpp; do
  name=$(basename "$source" .cpp)
  launcher=()
  if [[ $name == *_2ranks ]]; then launcher=(prefix/bin/tarry launch -n 2 --); fi
  for eager in 0 1; do
    TARRY_EAGER=$eager TMPDIR=$(mktemp -dp "$PWD") \
      matches "programs/$name.expected" "${launcher[@]}" "build/$name"
  done
done
