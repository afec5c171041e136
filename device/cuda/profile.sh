#!/usr/bin/env bash
# profile COMMAND... times a command's first 1,500 kernels with NVIDIA's ncu. It prints the total for each kernel, and then each launch.
set -euo pipefail
launches=$(ncu --metrics gpu__time_duration.sum --clock-control none --cache-control none --launch-count 1500 --kill yes --csv --print-units base "$@" |
	awk -F '","' '/gpu__time_duration/ { gsub(/[",]/, "", $NF); gsub(/[( ]|, 1, 1\)/, "", $9); print $5, $9, $NF / 1000 }') || [[ -n $launches ]]
echo "kernel launches microseconds"
awk '{ count[$1]++; time[$1] += $3 } END { for (name in count) print name, count[name], time[name] }' <<<"$launches" | sort -k3 -n -r
printf '\nkernel blocks microseconds\n%s\n' "$launches"
