//go:build linux

package dist_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/dist"
	"github.com/eddy/eddy/internal/testkit/mpitest"
)

func init() {
	scenarios["dereference nil"] = func(*dist.World) (err error) {
		defer func() { fmt.Println(recover()) }()
		var missing *error
		return *missing
	}
}

// An MPI may install signal handlers of its own, which would turn a panic into a crash.
func TestARankStillGetsGosPanics(t *testing.T) {
	output, err := launch(t, 2, "dereference nil")
	require.NoError(t, err, output)
	require.Equal(t, 2, strings.Count(output, "nil pointer dereference"), output)
}

func TestTheNearestLauncherDecides(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	// The shell stays between the launcher and the rank, as a wrapper script does.
	wrapped := []string{"sh", "-c", `"$0"; exit $?`, self}
	for ranks, inherited := range map[int]string{2: "1", 1: "4", 3: "4"} {
		command := mpitest.Program(t, ranks, scenarioVariable+"=greet", wrapped...)
		for _, variable := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "SLURM_PTY_PORT"} {
			command.Env = append(command.Env, variable+"="+inherited)
		}
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		require.Equal(t, ranks, strings.Count(string(output), fmt.Sprintf(" of %d: a [%d]", ranks, ranks*(ranks+1)/2)), string(output))
	}
}

func TestWithoutAnAncestorTheVariablesDecide(t *testing.T) {
	task := exec.CommandContext(t.Context(), "sleep", "60") // a task of Slurm's that has no terminal
	require.NoError(t, task.Start())
	t.Cleanup(func() { _ = task.Wait() })
	const shell = "SLURM_PTY_PORT=1 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 "
	for environment, shownBy := range map[string]string{
		"PMI_SIZE=1 PMI_RANK=0":             "",
		"PMI_SIZE=1 OMPI_COMM_WORLD_SIZE=2": "OMPI_COMM_WORLD_SIZE",
		"PMI_SIZE=1 SLURM_STEP_NUM_TASKS=2": "SLURM_STEP_NUM_TASKS",
		shell:                               "",
		shell + "PMI_SIZE=4 PMI_RANK=0":     "",
		shell + "PMIX_RANK=0":               "",
		shell + "OMPI_COMM_WORLD_SIZE=2":    "OMPI_COMM_WORLD_SIZE",
		shell + "SLURM_PROCID=1":            "SLURM_STEP_NUM_TASKS",

		fmt.Sprint(shell, "SLURM_TASK_PID=", os.Getpid()):      "SLURM_STEP_NUM_TASKS",
		fmt.Sprint(shell, "SLURM_TASK_PID=", task.Process.Pid): "SLURM_STEP_NUM_TASKS",
	} {
		t.Run(environment, func(t *testing.T) {
			t.Setenv("EDDY_MPI", t.TempDir())
			for setting := range strings.FieldsSeq(environment) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			err := dist.Run(func(*dist.World) error { return nil })
			if shownBy == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, shownBy+" shows that a launcher started this process")
			}
		})
	}
}

func TestALibraryOfTheOtherFamilyIsRefused(t *testing.T) {
	other := os.Getenv("EDDY_TEST_OTHER_MPI")
	if other == "" {
		t.Skip(".ci/mpi runs this test")
	}
	t.Setenv("EDDY_MPI", other)
	output, err := launch(t, 2, "greet")
	require.Error(t, err)
	require.Contains(t, output, other+" does not understand that launcher")
}
