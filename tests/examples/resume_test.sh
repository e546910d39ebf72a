#!/usr/bin/env bash
# usage: resume_test.sh TARRY TRAIN_GPT
# One run goes through every mode and several numbers of ranks, two steps at a time.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/../scripts/common.sh"

losses() { awk '$1 == "step" && $5 == "loss" { print $2, $6 }'; }

seq 1000 3000 >text.txt
"$2" text.txt 10 | losses >alone
stop=0
for part in '2 fsdp' '3 fsdp' '2 tp' '4 fsdp+tp' '3 ddp'; do
  stop=$((stop + 2))
  "$1" launch -n "${part% *}" -- "$2" text.txt 10 --parallel "${part#* }" --checkpoint run \
    --stop-after $stop | losses >>resumed
done

# The losses are printed to four places.
paste alone resumed | tee /dev/stderr | awk '
  NF == 4 && $1 == $3 && $2 - $4 < 0.00015 && $4 - $2 < 0.00015 { ++same }
  END { print same + 0 " of 10 losses agree"; exit same != 10 }'
