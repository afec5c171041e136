//go:build !race

// The race detector's own memory would count against the limits.

package exec_test

import (
	"errors"
	"fmt"
	"os"
	osexec "os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/nodes"
)

const mebibyte = 1 << 20

// status reads one of the process's sizes, such as VmRSS.
func status(t *testing.T, field string) (bytes int) {
	text, err := os.ReadFile("/proc/self/status")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(text), field+":")
	_, err = fmt.Sscan(rest, &bytes)
	require.NoError(t, err)
	return bytes << 10
}

// underLimits runs a test in a child process for each kind of limit. Each leaves it about 400 MiB.
func underLimits(t *testing.T, test func(t *testing.T, limit string)) {
	rlimit := func(limit string, resource int, field string, bytes int) {
		t.Run(limit, func(t *testing.T) {
			if !testkit.IsChild() {
				testkit.RequirePass(t, testkit.Child(t))
				return
			}
			runtime.GOMAXPROCS(2) // each thread takes address space
			limited := uint64(status(t, field) + bytes)
			require.NoError(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: limited, Max: limited}))
			test(t, limit)
		})
	}
	rlimit("ulimit -v", syscall.RLIMIT_AS, "VmSize", 720*mebibyte)
	rlimit("ulimit -d", syscall.RLIMIT_DATA, "VmData", 480*mebibyte)

	const bytes = 480 * mebibyte
	for name, files := range map[string]map[string]string{
		"cgroup v1": {
			"cgroup": "4:memory:/job/step\n", "mountinfo": "40 36 0:36 / DIR rw - cgroup cgroup rw,memory\n",
			"job/step/memory.limit_in_bytes": fmt.Sprintln(bytes), "job/step/memory.stat": fmt.Sprintln("hierarchical_memory_limit", bytes),
		},
		"cgroup v2": {
			"cgroup": "0::/job/step\n", "mountinfo": "40 36 0:36 / DIR rw - cgroup2 cgroup2 rw\n",
			"job/step/memory.max": "max\n", "job/memory.max": fmt.Sprintln(bytes),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !testkit.IsChild() {
				testkit.RequirePass(t, withCgroupFiles(t, files))
				return
			}
			runtime.GOMAXPROCS(2)
			test(t, "cgroup")
			require.Less(t, status(t, "VmHWM"), bytes, "the kernel would have killed the process")
		})
	}
}

// withCgroupFiles returns a child that is shown fixture files in place of its cgroup's. They are mounted in a namespace
// that only the child has, so no real cgroup is involved.
func withCgroupFiles(t *testing.T, files map[string]string) *osexec.Cmd {
	testkit.Need(t, osexec.Command("unshare", "-rm", "true").Run())
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "job/step"), 0o755))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "DIR", dir)), 0o644))
	}
	const script = `mount --bind "$0/cgroup" /proc/$$/cgroup && mount --bind "$0/mountinfo" /proc/$$/mountinfo && exec "$@"`
	child := testkit.Child(t)
	wrapped := osexec.CommandContext(t.Context(), "unshare", append([]string{"-rm", "sh", "-c", script, dir}, child.Args...)...)
	wrapped.Env = child.Env
	return wrapped
}

func TestRunningOutUnderALimitIsAnError(t *testing.T) {
	underLimits(t, func(t *testing.T, limit string) {
		requireExhausted := func(err error, names string) {
			t.Helper()
			require.Regexp(t, names+".*: out of memory: .*"+limit, err)
		}
		s := newServer(t)
		requireExhausted(s.serve(12_000), `the most for matmul .*burst_test.go:\d+`)

		failures := s.burst(5, 6000) // each takes 137 MiB
		require.NotEmpty(t, failures)
		require.Less(t, len(failures), 5)
		requireExhausted(failures[0], "matmul")
		require.NoError(t, s.serve(8000), "idle memory makes way")
		require.NoError(t, s.Close())

		for range 6 { // and so do machines that were dropped without Close
			require.NoError(t, newServer(t).serve(6000))
		}

		g := graph.New()
		x := g.Input("x", tensor.Float32, 2, 1)
		outer := g.Try(nodes.MatMul(x, g.Try(nodes.Transpose(x, 1, 0))))
		_, err := exec.Eval(outer, exec.Feed{x: testkit.Random[float32](1, 12_000, 1)})
		requireExhausted(err, "fetching matmul")
		for range 12 { // results that are garbage make way too
			_, err = exec.Eval(outer, exec.Feed{x: testkit.Random[float32](1, 4000, 1)})
			require.NoError(t, err)
		}

		g.Param("w", graph.Zeros, tensor.Float32, 12_000, 12_000)
		requireExhausted(g.Err(), `parameter "w"`)
	})
}

var garbage []byte

func TestGarbageStaysWithinALimit(t *testing.T) {
	underLimits(t, func(t *testing.T, _ string) {
		g := graph.New()
		g.Param("w", graph.Fill(1), tensor.Float32, 300*mebibyte/4)
		require.NoError(t, g.Err())
		for range 2 * 300 {
			garbage = make([]byte, mebibyte/2)
			for i := 0; i < len(garbage); i += os.Getpagesize() {
				garbage[i] = 1
			}
		}
		runtime.KeepAlive(g)
	})
}

func TestTheProgramsOwnMemoryLimitStays(t *testing.T) {
	underLimits(t, func(t *testing.T, _ string) {
		debug.SetMemoryLimit(1 << 40)
		require.NoError(t, newServer(t).serve(1000))
		require.EqualValues(t, 1<<40, debug.SetMemoryLimit(-1))
	})
}

// hungryCPU is the CPU, but its kernel for the first layer's weight gradient wants more scratch memory than
// there is. That kernel comes last in the backward pass, after the updates of the other layer.
type hungryCPU struct{ cpu.Device }

type hungryKernel struct{}

type hungryStream struct{ device.Stream }

func (hungryCPU) Name() string { return "hungry" }

func (h hungryCPU) Compile(r device.Request) (device.Kernel, error) {
	if _, updates := r.Primitive.(ir.Update); !updates && slices.Equal(r.Result.Shape, ir.Shape{16, 3, 3, 3}) {
		return hungryKernel{}, nil
	}
	return h.Device.Compile(r)
}

func (h hungryCPU) NewStream() (device.Stream, error) {
	stream, err := h.Device.NewStream()
	return hungryStream{stream}, err
}

func (s hungryStream) Launch(k device.Kernel, call device.Call) error {
	if _, hungry := k.(hungryKernel); hungry {
		return memory.Check(1 << 50)
	}
	return s.Stream.Launch(k, call)
}

func TestAStepThatRunsOutOfScratchMemoryChangesNothing(t *testing.T) {
	underLimits(t, func(t *testing.T, _ string) {
		n := newNetwork(t, nn.MaxPool(2), exec.On("hungry"), exec.WithDevices(hungryCPU{}))
		before := n.weights(t)
		_, err := n.Run(background, nil, n.step)
		require.Regexp(t, `in the gradient of conv2d .*: out of memory`, err)
		require.Equal(t, before, n.weights(t))
	})
}

func TestTheSystemGetsABurstsMemoryBack(t *testing.T) {
	if !testkit.IsChild() {
		testkit.RequirePass(t, testkit.Child(t))
		return
	}
	const n, oneRun = 2500, 4 * 2500 * 2500
	s := newServer(t)
	s.fetch = append(s.fetch, s.square) // this result is as large as the arena, and on Go's heap
	require.NoError(t, s.serve(n))
	before := status(t, "RssAnon")
	require.Empty(t, s.burst(12, n))
	require.Greater(t, status(t, "VmHWM"), before+20*oneRun)
	for range 1000 {
		require.NoError(t, s.serve(2))
	}
	require.Eventually(t, func() bool { return status(t, "RssAnon") < before+oneRun }, time.Minute, 10*time.Millisecond)
	runtime.KeepAlive(s)
}

func TestAParameterInMappedMemoryIsNeverStale(t *testing.T) {
	mapped, err := syscall.Mmap(-1, 0, 8*counterLength, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	require.NoError(t, err)
	c, elements := newCounter(t), ir.Reinterpret[float64](mapped)
	require.NoError(t, G.Let(c.w, testkit.Tensor(elements, counterLength)))
	c.steps(t, 3)
	require.Equal(t, 3.0, elements[0])
	require.NoError(t, errors.Join(c.Close(), syscall.Munmap(mapped)))
}
