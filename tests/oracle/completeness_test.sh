#!/usr/bin/env bash
# usage: completeness_test.sh OP_OBJECT... -- CASE_OBJECT...
#
# Every public function and method that the first objects define must be called in the others.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$(readlink -f "$0")")/../scripts/common.sh"

defining=()
while [[ $1 != -- ]]; do
  defining+=("$1")
  shift
done
functions --defined-only "${defining[@]}" | grep -vE '^(core|(nn::)?detail)::' >public
functions --undefined-only "${@:2}" >called
expect 0 "" grep -qx Tensor::exp_ public
expect 0 "" comm -23 public called
