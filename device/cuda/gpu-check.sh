#!/usr/bin/env bash
# Checks eddy on this machine's first GPU, from the folder that `make gpu-check` builds. It needs only NVIDIA's driver, and
# uses compute-sanitizer and PyTorch (in $PYTHON, or python3) if they are there. Arguments choose steps by the start of their names.
# Each step has a time limit, and together they are under 8 minutes. The logs go to $OUT, or to results/ here.
set -uo pipefail
cd "$(dirname "$0")" || exit
out=${OUT:-results} python=${PYTHON:-python3} chosen=("${@:-}") failed=() summary=()
mkdir -p "$out"

# step NAME SECONDS COMMAND...
step() {
	local name=$1 limit=$2 start=$SECONDS verdict=passed prefix
	shift 2
	for prefix in "${chosen[@]}"; do
		[[ $name == "$prefix"* ]] || continue
		printf '\n== %s\n' "$name"
		if ! timeout "$limit" "$@" 2>&1 | tee "$out/$name.log"; then
			verdict=FAILED
			((SECONDS - start < limit)) || verdict="RAN OUT OF TIME"
			failed+=("$name")
		fi
		summary+=("$name: $verdict, $((SECONDS - start)) s")
		return
	done
}

step devices 5 ./flownet devices
step tests 80 ./cuda.test -gpu
step conformance 35 env EDDY_CUDA_PREFER=own ./conformance -cases cases -on cuda -strict
if ./flownet devices | grep -q 'cuDNN 9\.'; then
	step conformance-cudnn 45 env EDDY_CUDA_PREFER=cudnn ./conformance -cases cases -on cuda -strict
else
	summary+=("conformance-cudnn: not run, for want of cuDNN 9")
fi
step training 25 ./flownet train --device cuda --strict --steps 200 --out "$out/run" --force

if command -v compute-sanitizer >/dev/null; then
	for tool in memcheck racecheck synccheck initcheck; do
		step "sanitizer-$tool" 20 compute-sanitizer --tool "$tool" --error-exitcode 1 ./cuda.test -gpu -requests 4 -test.run 'DeviceSuite|EveryTiledKernel'
	done
else
	summary+=("sanitizer: not run, for want of compute-sanitizer")
fi

if "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
	bench=("$python" -B peer/bench.py --against ./benchmarks --device cuda) dashes=--
else
	bench=(./benchmarks -device cuda) dashes=-
	summary+=("speed: eddy alone, for want of PyTorch with CUDA in $python")
fi
step speed-float32 110 "${bench[@]}"
step speed-tf32 30 "${bench[@]}" "${dashes}tf32" flownetc-train correlation
step speed-bfloat16 30 "${bench[@]}" "${dashes}bf16" flownetc-train correlation
for preference in own mma cudnn; do
	step "speed-prefer-$preference" 9 env EDDY_CUDA_PREFER=$preference ./benchmarks -device cuda -tf32 flownetc-train
done

printf '\n== summary, after %d s\n' "$SECONDS"
printf '%s\n' "${summary[@]}" | tee "$out/summary.txt"
((${#failed[@]} == 0))
