#!/usr/bin/env bash
# usage: bad_input_test.sh TRAIN_GPT
# tools/run and the example behind it answer each wrong call with one line, and agree on what is wrong.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/common.sh"
train_gpt=$1

# bad_file FILE MESSAGE
bad_file() {
  expect 2 "tools/run: $2" "$root/tools/run" "$1"
  expect 1 "train_gpt: $2" "$train_gpt" "$1" 1
}

touch empty.txt
mkdir folder
head -c 64 /dev/zero >'too short.txt'
bad_file missing.txt "cannot read 'missing.txt': No such file or directory"
bad_file folder "cannot read 'folder': it is not a regular file"
bad_file empty.txt "'empty.txt' is empty"
bad_file 'too short.txt' "'too short.txt' is too short: training needs 65 bytes, and it has 64"

for steps in 0 -3 ten 1.5 '' 99999999999999999999; do
  rule="a whole number from 1 to 1000000000, not '$steps'"
  expect 2 "tools/run: --steps takes $rule" "$root/tools/run" --steps "$steps"
  expect 1 "train_gpt: STEPS must be $rule" "$train_gpt" "$root/CMakeLists.txt" "$steps"
done
expect 2 "tools/run: --ranks takes a whole number from 1 to 64, not '65'" "$root/tools/run" --ranks=65
expect 2 "tools/run: --ranks takes a whole number from 1 to 64, not ''" "$root/tools/run" --ranks
expect 2 "tools/run: expected one text file, but got 2: a b" "$root/tools/run" a b
expect 2 "tools/run: --device takes cpu or cuda, not 'gpu'" "$root/tools/run" --device=gpu
expect 1 "train_gpt: [Device] 'gpu' is not a device: expected 'cpu', 'cuda' or 'cuda:N'" \
  "$train_gpt" "$root/CMakeLists.txt" 1 gpu
rule="--parallel takes ddp, fsdp, tp or fsdp+tp, not 'pp'"
expect 2 "tools/run: $rule" "$root/tools/run" --parallel pp
expect 1 "train_gpt: $rule" "$train_gpt" "$root/CMakeLists.txt" 1 --parallel pp
rule="fsdp+tp needs an even number of ranks, not 1"
expect 2 "tools/run: $rule" "$root/tools/run" --parallel=fsdp+tp --ranks 1
expect 1 "train_gpt: $rule" "$train_gpt" "$root/CMakeLists.txt" 1 --parallel fsdp+tp
rule="--stop-after needs --checkpoint, or the run could not go on"
expect 2 "tools/run: $rule" "$root/tools/run" --stop-after 1
expect 1 "train_gpt: $rule" "$train_gpt" "$root/CMakeLists.txt" 2 --stop-after 1
expect 2 "tools/run: --checkpoint takes a folder" "$root/tools/run" --checkpoint
expect 2 "tools/run: unknown option '--fast'; see --help" "$root/tools/run" --fast
expect 2 "usage: train_gpt TEXT_FILE STEPS [DEVICE] [--parallel MODE] [--checkpoint DIR] [--stop-after N]" "$train_gpt"

# The shortest text that is accepted does train, whatever its bytes.
printf '\xff' >>'too short.txt'
"$train_gpt" 'too short.txt' 1
