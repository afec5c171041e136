//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/mpitest"
	"github.com/eddy/eddy/safetensors"
	"github.com/eddy/eddy/train"
)

func launch(t *testing.T, ranks int, args ...string) *process {
	skipIfShort(t)
	return watch(t, mpitest.Command(t, ranks, asCommand+"=1", args...))
}

func (p *process) requireSucceeds(t *testing.T) {
	<-p.ended
	require.Zero(t, p.ProcessState.ExitCode(), p.output.String())
}

// children lists the processes that one has started.
func children(t *testing.T, pid int) (pids []int) {
	for word := range strings.FieldsSeq(string(contents(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)))) {
		_, err := fmt.Sscan(word, &pid)
		require.NoError(t, err)
		pids = append(pids, pid)
	}
	return pids
}

func TestRanksTrainAsOneProcessDoes(t *testing.T) {
	args := func(dir string) []string {
		return []string{"train", "--out", dir, "--steps", "3", "--batch", "4", "--crop", "32", "--log-every", "1", "--validation-pairs", "1"}
	}
	shared, alone := t.TempDir(), t.TempDir()
	p := launch(t, 3, args(shared)...)
	p.requireSucceeds(t)
	require.Equal(t, 1, strings.Count(p.output.String(), reportName), "only rank 0 reports")
	succeeds(t, args(alone)...)
	for i, want := range records(t, alone)[1:] {
		got := records(t, shared)[i+1]
		testkit.Close(t, []float64{want["loss"], want["gradient_norm"]}, []float64{got["loss"], got["gradient_norm"]}, 1e-4, i)
	}
	_, err := safetensors.Read(filepath.Join(shared, train.WeightsFile))
	require.NoError(t, err)
}

func TestAJobEndsWhenARankDoesAndResumes(t *testing.T) {
	data, want, dir := writeKITTI(t, 4), t.TempDir(), t.TempDir()
	args := func(dir string) []string {
		return small(data, dir, "60", "--save-every", "2", "--log-every", "1")
	}
	resume := []string{"train", "--resume", "--out", dir}
	launch(t, 2, args(want)...).requireSucceeds(t)

	p := launch(t, 2, args(dir)...)
	p.await(t, dir, 5)
	require.NoError(t, syscall.Kill(children(t, children(t, p.Process.Pid)[0])[1], syscall.SIGKILL))
	<-p.ended
	require.Positive(t, p.ProcessState.ExitCode())

	path := kittiFile(data, "image_2", 1, 11)
	whole := contents(t, path)
	require.NoError(t, os.WriteFile(path, whole[:100], 0o644))
	launch(t, 2, resume...).requireFails(t, path)

	require.NoError(t, os.WriteFile(path, whole, 0o644))
	launch(t, 2, resume...).requireSucceeds(t)
	requireSameRun(t, want, dir)
}
