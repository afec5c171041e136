CASES ?= conformance/testdata
ON ?= cpu
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/eddy
PEER ?= $(CACHE)/peer
TORCHVISION ?= $(CACHE)/torchvision
BENCH ?=
FUZZTIME ?= 5m

.PHONY: test conformance bench bench-raft peer cuda-toolkit gpu-check generate lint long fuzz dist

# Needs only Go.
test:
	go test ./...
	@test -e "$(CACHE)/cuda/include/cudnn_graph.h" && command -v g++ >/dev/null || echo "Skipped: the CUDA emulator and header checks, which need g++ and make cuda-toolkit."
	@test -n "$$EDDY_ONNXRUNTIME" || echo "Skipped, unless it is installed: ONNX Runtime (.ci/npu)."
	@command -v mpiexec.hydra >/dev/null || echo "Skipped: jobs of several ranks, which need MPICH 5 on the PATH."
	@echo "Not run here: instruction sets that this processor lacks, the race detector and fresh PyTorch cases (.ci/run), and make long."

ifeq ($(ON),cuda-emulated)
conformance: cuda-toolkit
	@emulator=$$(go run ./internal/testkit/cudatest/build) && \
		EDDY_CUDA_DRIVER=$$emulator EDDY_CUDA_PREFER=own go run ./conformance/run -cases "$(CASES)" -on cuda -strict
else
conformance:
	@go run ./conformance/run -cases "$(CASES)" -on "$(ON)"
endif

# eddy beside PyTorch. BENCH passes arguments on: make bench BENCH="--rounds 3 flownet"
bench: peer
	go build -o bin/benchmarks ./benchmarks
	"$(PEER)/bin/python" benchmarks/peer/bench.py --against bin/benchmarks $(BENCH)
	$(if $(BENCH),,$(MAKE) bench-raft)

# RAFT beside torchvision's, which has no build for the peer's PyTorch.
bench-raft: $(TORCHVISION)/bin/python
	go build -o bin/benchmarks ./benchmarks
	"$(TORCHVISION)/bin/python" benchmarks/peer/bench.py --against bin/benchmarks --workloads benchmarks/peer/raft.jsonl $(BENCH)

$(TORCHVISION)/bin/python:
	micromamba create -y -q -p "$(TORCHVISION)" -c conda-forge python=3.11 pytorch-cpu=2.12 'torchvision=*=cpu*' safetensors numpy

peer: $(PEER)/bin/python

$(PEER)/bin/python:
	micromamba create -y -q -p "$(PEER)" -c conda-forge python=3.13 pytorch-cpu=2.14 safetensors numpy

# NVRTC and NVIDIA's headers, for generate and the CUDA emulator. PTX loads on any driver as new as its compiler.
cuda-toolkit: $(CACHE)/cuda/include/cudnn_graph.h

$(CACHE)/cuda/include/cudnn_graph.h:
	micromamba create -y -q -p "$(CACHE)/cuda" -c conda-forge --no-deps cuda-nvrtc=12.0.76 cuda-cudart-dev_linux-64=12.0 libcudnn-dev=9.10

# An archive to take to a machine with a GPU and no Go; unpack it there, and start gpu-check/run.
# Its two programs share most of their code, which xz stores once.
gpu-check: export CGO_ENABLED = 0
gpu-check: export GOOS = linux
gpu-check:
	rm -rf bin/gpu-check
	mkdir -p bin/gpu-check/peer
	go build -ldflags=-s -o bin/gpu-check/ ./benchmarks
	go test -c -vet=off -ldflags=-s -o bin/gpu-check/ ./device/cuda
	cd bin/gpu-check && XZ_OPT='--x86 --lzma2=preset=2,dict=64M' tar -cJf programs.tar.xz --remove-files benchmarks cuda.test
	cp -r "$(CASES)" bin/gpu-check/cases
	cp benchmarks/peer/*.py benchmarks/peer/workloads.jsonl bin/gpu-check/peer
	cp device/cuda/gpu-check.sh bin/gpu-check/run
	cp device/cuda/profile.sh bin/gpu-check/profile
	tar -czf bin/gpu-check.tar.gz -C bin gpu-check
	rm -r bin/gpu-check

generate: cuda-toolkit
	go generate ./...
	go generate device/cpu/internal/simd/supported_arm64.go

lint:
	go vet -tags long ./...
	GOARCH=arm64 go vet ./device/cpu/...
	golangci-lint run --build-tags long
	cd device/cpu/internal/simd/gen && go vet ./... && golangci-lint run
	ruff check .
	mypy --python-executable "$(PEER)/bin/python" benchmarks/peer internal/testkit/onnxkit

# The property tests on fresh seeds and twenty times the cases, then kills, soaks and fuzzing.
long:
	go test -timeout 1h ./device/cpu ./device/cpu/internal/simd ./device/cpu/internal/conv ./exec -rapid.seed=0 -rapid.checks=2000
	go test -timeout 1h -tags long ./examples/flownet
	go test -timeout 1h -tags long -run Indices ./exec
	go test -timeout 1h -tags long -race -run Soak ./exec
	$(MAKE) fuzz

# Each target in turn, with at most 4 GB of data.
fuzz:
	ulimit -d 4000000 && grep -rEo --include='*_test.go' '^func Fuzz\w+' . | while IFS=': ' read -r file _ target; do \
		go test "$${file%/*}" -run - -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done

# The committed source as an archive, and the flownet command for each system.
dist: VERSION = $(shell git describe --always)
dist:
	rm -rf bin/dist
	mkdir -p bin/dist
	git archive --prefix eddy/ -o bin/dist/eddy-$(VERSION).tar.gz HEAD
	for system in linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64; do \
		export GOOS=$${system%/*} GOARCH=$${system#*/} CGO_ENABLED=0; \
		go build -trimpath -ldflags=-s -o bin/dist/$$GOOS-$$GOARCH/ ./examples/flownet || exit; \
	done
