// Package mpitest starts a test binary as the ranks of an MPI job, on this machine's loopback.
package mpitest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
)

// Launcher returns the path of the mpiexec in EDDY_TEST_MPIEXEC, or else of MPICH's on the PATH.
func Launcher(t *testing.T) (path string, isOpenMPI bool) {
	path, err := exec.LookPath(cmp.Or(os.Getenv("EDDY_TEST_MPIEXEC"), "mpiexec.hydra"))
	testkit.Need(t, err)
	program, err := filepath.EvalSymlinks(path)
	require.NoError(t, err)
	return path, filepath.Base(program) != "mpiexec.hydra"
}

// SharedMemory is the environment that makes a job's ranks talk through shared memory, in place of sockets.
var SharedMemory = []string{"MPIR_CVAR_NOLOCAL=0", "OMPI_MCA_btl=self,vader"}

// loopback is the environment that keeps either family's sockets on the loopback, and away from name servers and displays.
var loopback = []string{
	"MPIR_CVAR_NOLOCAL=1", "MPIR_CVAR_CH4_NETMOD=ofi", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo",
	"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_if_include=lo", "OMPI_MCA_osc=^ucx", "OMPI_MCA_coll=^ucc,hcoll",
	"OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_plm_rsh_agent=false", "OMPI_MCA_if_base_do_not_resolve=1",
	"PRTE_MCA_prte_if_include=lo", "PRTE_MCA_plm_ssh_agent=false", "HWLOC_COMPONENTS=-gl,-opencl",
}

// Command runs the test's own binary under the [Launcher]. A job that hangs is killed.
func Command(t *testing.T, ranks int, environment string, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	return Program(t, ranks, environment, append([]string{self}, args...)...)
}

// Program is [Command] for any program, which is the first of the words.
func Program(t *testing.T, ranks int, environment string, words ...string) *exec.Cmd {
	launcher, isOpenMPI := Launcher(t)
	flags := []string{"-hosts", "127.0.0.1", "-localhost", "127.0.0.1"}
	if isOpenMPI {
		flags = []string{"--host", fmt.Sprint("localhost:", ranks), "--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"}
		if os.Geteuid() == 0 { // as in CI's container
			flags = append(flags, "--allow-run-as-root")
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, launcher, slices.Concat(flags, []string{"-n", strconv.Itoa(ranks)}, words)...)
	command.Env = slices.Concat(os.Environ(), loopback, []string{environment})
	command.WaitDelay = time.Second
	return command
}
