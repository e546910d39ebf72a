#!/usr/bin/env bash
# usage: finetune_test.sh TARRY FINETUNE_GPT2 MAKE_TINY_GPT2
# In each mode, the example has PyTorch's losses and writes its text. Bad input gets one line.
# shellcheck source=tests/scripts/common.sh
source "$(dirname "$0")/../../scripts/common.sh"
tarry=$1 finetune=$2

"$3" tiny
seq 1000 1300 >text.txt

# From tools/benchmarks/check_gpt2.py with the same options, on PyTorch 2.10.0 and Transformers
# 5.17.0. The text outgrows the model's context.
options=(--batch 4 --length 8 --learning-rate 1e-2 --prompt 'the end' --generate 20)
printf '%s\n' 6.06600 4.89265 5.13482 4.36701 3.83021 3.74355 3.65112 3.58838 3.17140 3.09357 >losses
written=$'the end\n\n\n\n\n\n\n1111111111111'

# Three ranks split the four heads unevenly.
for run in '1 ddp' '2 ddp' '2 fsdp' '2 tp' '3 tp' '4 fsdp+tp'; do
  "$tarry" launch -n "${run% *}" -- "$finetune" tiny text.txt 10 --parallel "${run#* }" \
    "${options[@]}" --temperature 0 --record record | tee log
  awk '$1 == "step" && $5 == "loss" { print $6 }' log | paste losses - | awk '
    NF == 2 && $1 - $2 < 0.0002 && $2 - $1 < 0.0002 { ++same }
    END { print same + 0 " of 10 losses agree"; exit same != 10 }'
  expect 0 "$written" tail -n +13 log
  expect 0 "" grep -qa '"logits"' record
  rm record
done

sample() { "$finetune" tiny text.txt 0 --length 8 --generate 8 --seed "$1"; }
expect 0 "$(sample 1)" sample 1
expect 0 "" test "$(sample 1)" != "$(sample 2)"

# refused MESSAGE ARGUMENT...
refused() { expect 1 "finetune_gpt2: $1" "$finetune" "${@:2}"; }
good=(tiny text.txt 1 --length 8)
printf 'one\ncaf\xe9\n' >latin1.txt
printf 12345678 >short.txt
refused "'none' is not a folder; docs/gpt2.md says how to get the model" none text.txt 1
refused "cannot read 'none': No such file or directory" tiny none 1 --length 8
refused "'latin1.txt' is not UTF-8 in line 2; iconv can convert it" tiny latin1.txt 1 --length 8
refused "'short.txt' is too short: a --length of 8 needs 9 tokens, and it has 8" \
  tiny short.txt 1 --length 8
refused "--length is 17, but the model's context is 16" tiny text.txt 1 --length 17
refused "--prompt has 17 tokens, but the model's context is 16" "${good[@]}" --prompt 12345678901234567
refused "--prompt is not UTF-8" "${good[@]}" --prompt $'\xff'
refused "--temperature must be a number of 0 or more, not 'nan'" "${good[@]}" --temperature nan
refused "STEPS must be a whole number from 0 to 1000000000, not ''" tiny text.txt ''
expect 2 "$("$finetune" 2>&1)" "$finetune" "${good[@]}" --fast 1

"$tarry" launch -n 2 -- "$finetune" "${good[@]}" --batch 3 >log 2>&1 && exit 1
expect 0 "" grep -q -- '--batch must be a multiple of the 2 ranks that share it, not 3' log

sed -i 's/"vocab_size":272/"vocab_size":260/' tiny/config.json
refused "'tiny' has 267 tokens in vocab.json, but a vocab_size of 260" "${good[@]}"
