#!/usr/bin/env bash
# Checks and times eddy on this machine's first GPU. `make gpu-check` packs it, as `run`, with the programs that it calls.
# It needs only NVIDIA's driver and xz, and uses compute-sanitizer, ncu and PyTorch (in $PYTHON, or python3) if they are there.
#
#   run [--small] [STEP...]
#
# A STEP is the start of a step's name; the default is all steps. A step that lacks its tool is skipped, but fails if it was
# named. --small shrinks the tests for an emulated driver. The run leaves summary.txt and logs.tar.gz in $OUT, or in results/.
set -uo pipefail
out=$(realpath -m "${OUT:-results}")
cd "$(dirname "$0")" || exit
[[ -e cuda.test ]] || tar -xJf programs.tar.xz || exit
python=${PYTHON:-python3}
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
tests=(./cuda.test -gpu -test.v)
if [[ ${1:-} == --small ]]; then
	tests+=(-small -requests 12 -test.short)
	shift
fi
named=("$@")

is_named() {
	local prefix
	for prefix in "${named[@]}"; do
		[[ $1 == "$prefix"* ]] && return
	done
	return 1
}

is_chosen() { ((${#named[@]} == 0)) || is_named "$1"; }

# step NAME SECONDS COMMAND... runs a command with a time limit, and records its log and its verdict.
step() {
	local name=$1 limit=$2 start=$SECONDS verdict
	shift 2
	is_chosen "$name" || return 0
	timeout "$limit" "$@" >"$logs/$name.log" 2>&1
	case $? in
	0) verdict=passed ;;
	124) verdict="FAILED: out of time" ;;
	*) verdict=FAILED ;;
	esac
	echo "$name: $verdict, $((SECONDS - start)) s" | tee -a "$logs/verdicts"
}

# lacks NAME TOOL records a step that cannot run.
lacks() {
	local verdict=skipped
	is_chosen "$1" || return 0
	is_named "$1" && verdict=FAILED
	echo "$1: $verdict, for want of $2" | tee -a "$logs/verdicts"
}

# PyTorch brings its own cuDNN, which eddy may as well use.
if [[ -z ${EDDY_CUDNN:-} ]]; then
	EDDY_CUDNN=$("$python" -c 'import nvidia.cudnn as c; print(list(c.__path__)[0] + "/lib/libcudnn_graph.so.9")' 2>/dev/null)
	export EDDY_CUDNN
fi
"${tests[@]}" -test.run '^TestTheGPUIsFound$' | tee "$logs/devices.log"

# The checks share the GPU, and the timings then have it to themselves.
step kernels 240 "${tests[@]}" -test.skip 'Layers|Conformance|Training|CuDNN' &
step layers 240 "${tests[@]}" -test.run Layers &
step conformance 240 "${tests[@]}" -test.run '^TestConformance$' -cases cases &
step training 240 "${tests[@]}" -test.run Training &
if grep -q 'cuDNN 9\.' "$logs/devices.log"; then
	step cudnn 240 "${tests[@]}" -test.run CuDNN -cases cases &
else
	lacks cudnn "cuDNN 9"
fi
for tool in memcheck racecheck synccheck initcheck; do
	if command -v compute-sanitizer >/dev/null; then
		step "sanitizer-$tool" 240 compute-sanitizer --tool "$tool" --error-exitcode 1 \
			"${tests[@]}" -small -requests 12 -test.run 'DeviceSuite|EveryTiledKernel' &
	else
		lacks "sanitizer-$tool" compute-sanitizer
	fi
done
wait

bench=("$python" -B peer/bench.py --against ./benchmarks --device cuda)
if "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
	step speed-networks-float32 90 "${bench[@]}" flownet
	step speed-networks-tf32 90 "${bench[@]}" --tf32 flownet
	step speed-networks-bfloat16 90 "${bench[@]}" --bf16 flownet
	step speed-networks-defaults 90 "${bench[@]}" --defaults flownetc-train
	step speed-operators 120 "${bench[@]}" correlation conv deconv warp bi nearest maxpool avgpool adaptive
else
	step speed-without-pytorch 120 ./benchmarks --device cuda
fi

for precision in tf32=false tf32=true; do
	if command -v ncu >/dev/null; then
		step "profile-$precision" 90 ./profile ./benchmarks --device cuda "--$precision" flownetc-train
	else
		lacks "profile-$precision" ncu
	fi
done

[[ -s $logs/verdicts ]] || echo "FAILED: no step is named ${named[*]}" | tee "$logs/verdicts"
mkdir -p "$out"
tar -czf "$out/logs.tar.gz" -C "$logs" .
{
	grep -h 'cuda:' "$logs/devices.log"
	cat "$logs/verdicts"
	for log in "$logs"/speed-*.log; do
		[[ -e $log ]] && printf '\n%s\n' "$(basename "$log" .log)" && cat "$log"
	done
} >"$out/summary.txt"
! grep -q FAILED "$logs/verdicts"
