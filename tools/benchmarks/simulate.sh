#!/usr/bin/env bash
# usage: simulate.sh ddp|fsdp RATE...    as in: simulate.sh ddp 2Gbit 500Mbit
#
# Compares `tarry simulate` with the truth. It profiles the GPT example between two network
# namespaces, then limits their cable to each rate and times the step. It needs root, ip and tc.
# shellcheck source=tools/setup.sh
source "$(dirname "$(readlink -f "$0")")/../setup.sh"
(($# >= 2)) || refuse "usage: simulate.sh ddp|fsdp RATE..."
mode=$1
build tarry_cli train_gpt
PATH=$build_dir/bin:$PATH

dump=$(mktemp -d)
hosts=("tarry-$$-0" "tarry-$$-1")
trap 'rm -r "$dump"; for host in "${hosts[@]}"; do ip netns delete "$host"; done' EXIT
for host in "${hosts[@]}"; do ip netns add "$host"; done
ip link add cable netns "${hosts[0]}" type veth peer name cable netns "${hosts[1]}"
for i in 0 1; do
  ip -n "${hosts[i]}" address add "10.77.0.$((i + 1))/24" dev cable
  for device in lo cable; do ip -n "${hosts[i]}" link set "$device" up; done
done

# train [OPTION...] prints the median milliseconds of a step of 1,536 tokens, by the program's clock.
train() {
  for i in 0 1; do
    ip netns exec "${hosts[i]}" taskset -c "$i" \
      tarry launch -n 1 --nnodes 2 --node-rank "$i" --master-addr 10.77.0.1 "$@" -- \
      train_gpt "$root/README.md" 100 --parallel "$mode" &
  done | awk '/^step .* tokens\/s$/ { print 1536000 / $(NF - 1) }' | sort -n | sed -n 11p
}

# shape ARGUMENT... changes both ends of the cable.
shape() { for host in "${hosts[@]}"; do ip netns exec "$host" tc qdisc "$1" dev cable root "${@:2}"; done; }

# Each run has a profile of its own just before it, since a machine's speed drifts.
for rate in "${@:2}"; do
  for _ in 1 2 3; do
    unlimited=$(train --dump "$dump" --profile)
    predicted=$(tarry simulate "$dump" --bandwidth "$rate" --json | awk '/"seconds"/ { s = $2 } END { print 1000 * s }')
    shape add tbf rate "$rate" burst 256kb latency 50ms
    measured=$(train)
    shape delete
    echo "$mode $rate $unlimited $predicted $measured"
  done
done | awk '{ printf "%s at %s: %.1f ms with no limit; predicted %.1f, measured %.1f (%+.0f%%)\n",
  $1, $2, $3, $4, $5, 100 * ($4 / $5 - 1) }'
