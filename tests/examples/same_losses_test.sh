#!/usr/bin/env bash
# usage: same_losses_test.sh TARRY TRAIN_GPT
# On two GPUs, the example has the losses that it has on the CPU.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

seq 1000 3000 >text.txt
for device in cpu cuda; do
  "$1" launch -n 2 -- "$2" text.txt 10 "$device" | tee "$device.log"
  grep -q "^Training .* with 2 ranks on $device" "$device.log"
  awk '$1 == "step" && $5 == "loss" { print $6 }' "$device.log" >"$device.losses"
done

paste cpu.losses cuda.losses | awk '
  /^[0-9.]+\t[0-9.]+$/ && $1 - $2 <= 0.001 && $2 - $1 <= 0.001 { ++same }
  END { print same + 0 " of 10 losses agree to 0.001"; exit same != 10 }'
