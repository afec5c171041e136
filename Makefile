CASES ?= conformance/testdata
ON ?= cpu
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/eddy
PEER ?= $(CACHE)/peer
BENCH ?=

.PHONY: test conformance bench peer cuda-toolkit gpu-check generate lint long

# Needs only Go.
test:
	go test ./...
	@test -e "$(CACHE)/cuda/include/cudnn_graph.h" && command -v g++ >/dev/null || echo "Skipped: the CUDA emulator and header checks, which need g++ and make cuda-toolkit."
	@echo "Not run here: instruction sets that this processor lacks, the race detector and fresh PyTorch cases (.ci/run), and make long."

ifeq ($(ON),cuda-emulated)
conformance: cuda-toolkit
	@emulator=$$(go run ./internal/cudatest/build) && \
		EDDY_CUDA_DRIVER=$$emulator EDDY_CUDA_PREFER=own go run ./conformance/run -cases "$(CASES)" -on cuda -strict
else
conformance:
	@go run ./conformance/run -cases "$(CASES)" -on "$(ON)"
endif

# eddy beside PyTorch. BENCH passes arguments on: make bench BENCH="--rounds 3 flownet"
bench: peer
	go build -o bin/benchmarks ./benchmarks
	"$(PEER)/bin/python" benchmarks/peer/bench.py --against bin/benchmarks $(BENCH)

peer: $(PEER)/bin/python

$(PEER)/bin/python:
	micromamba create -y -q -p "$(PEER)" -c conda-forge python=3.13 pytorch-cpu=2.14 safetensors numpy

# NVRTC and NVIDIA's headers, for generate and the CUDA emulator. PTX loads on any driver as new as its compiler.
cuda-toolkit: $(CACHE)/cuda/include/cudnn_graph.h

$(CACHE)/cuda/include/cudnn_graph.h:
	micromamba create -y -q -p "$(CACHE)/cuda" -c conda-forge --no-deps cuda-nvrtc=12.0.76 cuda-cudart-dev_linux-64=12.0 libcudnn-dev=9.10

# A folder to copy to a machine with a GPU and no Go; run its `run` there.
gpu-check: export CGO_ENABLED = 0
gpu-check: export GOOS = linux
gpu-check:
	rm -rf bin/gpu-check
	mkdir -p bin/gpu-check/peer
	go build -ldflags=-s -o bin/gpu-check/ ./benchmarks ./examples/flownet
	go build -ldflags=-s -o bin/gpu-check/conformance ./conformance/run
	go test -c -ldflags=-s -o bin/gpu-check/ ./device/cuda
	cp -r "$(CASES)" bin/gpu-check/cases
	cp benchmarks/peer/*.py benchmarks/peer/workloads.jsonl bin/gpu-check/peer
	cp device/cuda/gpu-check.sh bin/gpu-check/run

generate: cuda-toolkit
	go generate ./...
	go generate device/cpu/internal/simd/supported_arm64.go

lint:
	go vet ./...
	GOARCH=arm64 go vet ./device/...
	golangci-lint run
	cd device/cpu/internal/simd/gen && go vet ./... && golangci-lint run
	ruff check .
	mypy --python-executable "$(PEER)/bin/python" benchmarks/peer

# The property tests, on fresh seeds and twenty times the cases.
long:
	go test -timeout 1h ./device/cpu ./device/cpu/internal/simd ./device/cpu/internal/conv ./exec -rapid.seed=0 -rapid.checks=2000
