//go:build unix

package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/train"
)

// process is flownet in a process of its own.
type process struct {
	*exec.Cmd
	output strings.Builder
	ended  chan struct{}
}

// start runs a shell command first, which may set limits.
func start(t *testing.T, prelude string, args ...string) *process {
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", prelude + "\nexec \"$@\"", "sh", self}, args...)...)
	command.Env = append(os.Environ(), asCommand+"=1")
	return watch(t, command)
}

func watch(t *testing.T, command *exec.Cmd) *process {
	p := &process{Cmd: command, ended: make(chan struct{})}
	p.Env, p.Stdout, p.Stderr = append(p.Env, "TMPDIR="+t.TempDir()), &p.output, &p.output
	require.NoError(t, p.Start())
	go func() {
		_ = p.Wait()
		close(p.ended)
	}()
	return p
}

// await returns once the run has logged a step.
func (p *process) await(t *testing.T, dir string, step int) {
	for {
		if records, _ := (train.Folder{Dir: dir}).Records(); len(records) > 0 && records[len(records)-1].Step() >= step {
			return
		}
		select {
		case <-p.ended:
			require.FailNow(t, "the run ended early", p.output.String())
		case <-time.After(time.Millisecond):
		}
	}
}

func (p *process) requireFails(t *testing.T, message string) {
	<-p.ended
	require.Equal(t, 1, p.ProcessState.ExitCode(), p.output.String())
	require.Contains(t, p.output.String(), message)
}

// requireSurvivesKills kills a run a random while after each of some random steps, which puts some kills
// in a step, some in a save or a validation, and some in a start. A run must outlast the latest by 20 steps.
func requireSurvivesKills(t *testing.T, seed uint64, kills, spacing int, args func(dir string) []string) {
	want, dir, random := t.TempDir(), t.TempDir(), rand.New(rand.NewPCG(seed, 0))
	succeeds(t, args(want)...)
	next := args(dir)
	for kill := range kills {
		p := start(t, "", next...)
		if kill%5 != 4 {
			p.await(t, dir, kill*spacing+random.IntN(spacing))
		}
		time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
		require.NoError(t, p.Process.Kill(), "the run ended before its kill")
		<-p.ended
		next = []string{"train", "--resume", "--out", dir}
	}
	succeeds(t, next...)
	requireSameRun(t, want, dir)
	leftovers, err := filepath.Glob(filepath.Join(dir, ".*safetensors*"))
	require.NoError(t, err)
	require.Empty(t, leftovers)
}

func TestAKilledRunEndsWithTheSameBits(t *testing.T) {
	skipIfShort(t)
	data := writeKITTI(t, 4)
	requireSurvivesKills(t, 1, 5, 8, func(dir string) []string {
		return small(data, dir, "80", "--save-every", "3", "--validate-every", "10", "--log-every", "2")
	})
}

func TestSignalsSaveAndAFolderHasOneWriter(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	args, reached := small(writeKITTI(t, 2), dir, "100000", "--log-every", "1", "--save-every", "100000"), 0
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		p := start(t, "", args...)
		p.await(t, dir, reached+3)
		failsWith(t, "another process is training in "+dir, "train", "--resume", "--out", dir)
		require.NoError(t, p.Process.Signal(signal))
		p.requireFails(t, "--resume goes on")

		run, err := train.Folder{Dir: dir}.Resume(new(settings))
		require.NoError(t, err)
		require.NoError(t, run.Close())
		require.Len(t, records(t, dir), run.Step()+1)
		args, reached = []string{"train", "--resume", "--out", dir}, run.Step()
	}
}

// requireSurvivesAFullDisk interrupts a run, and has fail resume it without room for a checkpoint.
func requireSurvivesAFullDisk(t *testing.T, dir string, fail func(resume []string)) {
	data, want, resume := writeKITTI(t, 2), t.TempDir(), []string{"train", "--resume", "--out", dir}
	succeeds(t, small(data, want, "60", "--log-every", "1")...)
	p := start(t, "", small(data, dir, "60", "--log-every", "1")...)
	p.await(t, dir, 2)
	require.NoError(t, p.Process.Signal(os.Interrupt))
	p.requireFails(t, "is saved")

	last, best := contents(t, dir, train.LastFile), contents(t, dir, train.BestFile)
	fail(resume)
	require.Equal(t, last, contents(t, dir, train.LastFile))
	require.Equal(t, best, contents(t, dir, train.BestFile))
	succeeds(t, "eval", "--data", data, "--weights", filepath.Join(dir, train.WeightsFile))
	succeeds(t, resume...)
	requireSameRun(t, want, dir)
}

func TestALimitOnFileSizeLosesNoCheckpoint(t *testing.T) {
	skipIfShort(t)
	requireSurvivesAFullDisk(t, t.TempDir(), func(resume []string) {
		for _, blocks := range []string{"2", "100"} { // the first stops the log, and the second a checkpoint
			start(t, "ulimit -f "+blocks, resume...).requireFails(t, "file too large")
		}
	})
}
