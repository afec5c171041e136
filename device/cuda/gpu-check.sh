#!/usr/bin/env bash
# Checks eddy on this machine's first GPU, from the folder that `make gpu-check` builds. It needs only NVIDIA's driver, and
# uses compute-sanitizer and PyTorch (in $PYTHON, or python3) if they are there. Arguments choose steps by the start of their names.
# It ends within 8 minutes, so the steps that matter least come last. The logs go to $OUT, or to results/ here.
set -uo pipefail
cd "$(dirname "$0")" || exit
out=${OUT:-results} python=${PYTHON:-python3} chosen=("${@:-}") failed=() summary=()
mkdir -p "$out"

deadline=470

# step NAME SECONDS COMMAND... gives a command that long at most.
step() {
	local name=$1 limit=$(($2 < deadline - SECONDS ? $2 : deadline - SECONDS)) start=$SECONDS verdict=passed prefix
	shift 2
	for prefix in "${chosen[@]}"; do
		[[ $name == "$prefix"* ]] || continue
		printf '\n== %s\n' "$name"
		if ((limit <= 0)) || ! timeout "$limit" "$@" 2>&1 | tee "$out/$name.log"; then
			verdict=FAILED
			((SECONDS - start < limit)) || verdict="RAN OUT OF TIME"
			failed+=("$name")
		fi
		summary+=("$name: $verdict, $((SECONDS - start)) s")
		return
	done
}

if "$python" -c 'import sys, torch; sys.exit(not torch.cuda.is_available())' 2>/dev/null; then
	bench=("$python" -B peer/bench.py --against ./benchmarks --device cuda)
else
	bench=(./benchmarks --device cuda)
	summary+=("speed: eddy alone, for want of PyTorch with CUDA in $python")
fi

step devices 20 ./flownet devices
step conformance 90 env EDDY_CUDA_PREFER=own ./conformance -cases cases -on cuda -strict
step tests 150 ./cuda.test -gpu
step training 60 ./flownet train --device cuda --strict --steps 200 --out "$out/run" --force
step speed-float32 60 "${bench[@]}" flownetc-train correlation
step speed-tf32 45 "${bench[@]}" --tf32 flownetc-train correlation
step speed-bfloat16 45 "${bench[@]}" --bf16 flownetc-train correlation

if [[ $(./flownet devices) == *"cuDNN 9."* ]]; then
	step conformance-cudnn 90 env EDDY_CUDA_PREFER=cudnn ./conformance -cases cases -on cuda -strict
else
	summary+=("conformance-cudnn: not run, for want of cuDNN 9")
fi

if command -v compute-sanitizer >/dev/null; then
	for tool in memcheck racecheck synccheck initcheck; do
		step "sanitizer-$tool" 45 compute-sanitizer --tool "$tool" --error-exitcode 1 ./cuda.test -gpu -requests 4 -test.run 'DeviceSuite|EveryTiledKernel'
	done
else
	summary+=("sanitizer: not run, for want of compute-sanitizer")
fi

step speed-the-rest 150 "${bench[@]}" flownetc-infer flownets conv deconv warp bi nearest maxpool avgpool adaptive
for preference in own mma cudnn; do
	for precision in --tf32=false --tf32=true; do
		step "speed-prefer-$preference$precision" 20 env EDDY_CUDA_PREFER=$preference ./benchmarks --device cuda $precision flownetc-train
	done
done

printf '\n== summary, after %d s\n' "$SECONDS"
printf '%s\n' "${summary[@]}" | tee "$out/summary.txt"
((${#failed[@]} == 0))
