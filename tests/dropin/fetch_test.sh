#!/usr/bin/env bash
# usage: fetch_test.sh CXX_COMPILER GENERATOR
# A project fetches the working tree from a git URL, and builds a LibTorch program with it.
# shellcheck source=tests/dropin/common.sh
source "$(dirname "$0")/common.sh"

git init -q -b main repository
cp -r "$root"/{CMakeLists.txt,cmake,ir,backend,core,tools} repository
git -C repository add .
git -C repository -c user.name=test -c user.email=test@localhost commit -qm "The working tree"

# With no optimisation and no GPU back end, it takes the least time.
cmake -S "$here/projects/fetch" -B build -G "$2" -DCMAKE_CXX_COMPILER="$1" -DTARRY_CUDA=OFF \
  -DREPOSITORY="file://$PWD/repository" -DPROGRAM="$here/programs/1_basics.cpp"
cmake --build build --target program --parallel 2
matches "$here/programs/1_basics.expected" build/program
