// Package mpitest starts a test binary as the ranks of an MPI job.
package mpitest

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
)

// Command runs the test's own binary under MPICH's mpiexec, on sockets over the loopback. A job that hangs is killed.
func Command(t *testing.T, ranks int, environment string, args ...string) *exec.Cmd {
	launcher, err := exec.LookPath("mpiexec.hydra")
	testkit.Need(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, launcher, append([]string{"-hosts", "127.0.0.1", "-localhost", "127.0.0.1", "-n", strconv.Itoa(ranks), self}, args...)...)
	command.Env = append(os.Environ(), environment, "MPIR_CVAR_NOLOCAL=1", "MPIR_CVAR_CH4_NETMOD=ofi", "FI_PROVIDER=tcp", "FI_TCP_IFACE=lo")
	command.WaitDelay = time.Second
	return command
}
