#!/usr/bin/env bash
# usage: bundle_test.sh BUILD_DIR
# A bundle that has been moved runs against a copy of the stand-ins, with nothing from the build.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"
build=$(readlink -f "$1")

pack() { XZ_OPT='-0 --threads=0' python3 -B "$root/tools/gpu_check/pack.py" "$build" "$1"; }

# check STATUS OPTION... runs the bundle on a few tests, and expects it to exit so.
check() {
  local status=0
  'moved bundle/run' --libraries stand_ins --filter "$few_tests" --minutes 30 "${@:2}" || status=$?
  expect 0 "$1" echo "$status"
}
few_tests='Op.MatchesItsReference/iota$|^record_tests:.*Eager'

report=gpu-check-report/report.md
results() { sed -nE 's/^## (\w+): /\1 /p' $report | paste -sd,; }

mkdir taken
echo precious >taken/tarry-gpu-check.tar.xz
expect 1 'tools/gpu-check: taken/tarry-gpu-check.tar.xz is not an earlier bundle, so it is left alone' \
  pack taken
expect 2 "tools/gpu-check: expected 'pack DIR' or --help" "$root/tools/gpu-check" pack

pack packed
expect 0 tarry-gpu-check.tar.xz ls -A packed
tar xf packed/tarry-gpu-check.tar.xz
mv tarry-gpu-check 'moved bundle'
cp -r "$build/stand_ins" .
expect 0 '' find 'moved bundle' -name 'libc.so*' -o -name 'libcu*' -o -name 'libnv*' \
  -o -name 'libnccl*' -o -name '*emulator*'
expect 1 '' grep -F -e "$build" -e "$root" 'moved bundle/manifest.json'

# The loader notes every folder that it looks in, for every process.
mkdir loader
LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loader/log check 0
expect 0 'machine passed,tests passed,ranks passed,sanitizer skipped,benchmark passed' results
grep -rqF "calling init: $(pwd -P)/moved bundle/lib/libtarry_cuda" loader
expect 1 '' grep -rlF "$build" loader
[[ $(sed -n 3p $report) == '**EMULATED: no GPU was used.**'* ]]
expect 1 '' grep -E 'seconds|\bms\b|tokens/s' $report
tar xf gpu-check-report/logs.tar.gz
grep -qF '[       OK ]' logs/*kernels_test*

cp /bin/false 'moved bundle/bin/kernels_test'
check 1 --stages tests benchmark
expect 0 'machine passed,tests FAILED,ranks skipped,sanitizer skipped,benchmark passed' results
grep -q 'kernels_test:.*iota. exited with status 1' $report
grep -qx '1 passed, 1 failed' $report

TARRY_STAND_IN_GPUS=-1 check 1
expect 0 'machine FAILED,tests skipped,ranks skipped,sanitizer skipped,benchmark skipped' results
grep -q 'no usable GPU: there is no NVIDIA driver' $report

echo precious >$report
expect 2 "run: 'gpu-check-report' has a report.md or logs.tar.gz that this did not write" \
  'moved bundle/run'
