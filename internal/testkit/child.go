package testkit

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const childVariable = "EDDY_TEST_CHILD"

// IsChild reports whether this process was started by [Child].
func IsChild() bool { return os.Getenv(childVariable) != "" }

// Child returns a command that runs the present test alone, in a process of its own.
func Child(t *testing.T) *exec.Cmd {
	var patterns []string
	for part := range strings.SplitSeq(t.Name(), "/") {
		patterns = append(patterns, "^"+regexp.QuoteMeta(part)+"$")
	}
	self, err := os.Executable()
	require.NoError(t, err)
	child := exec.CommandContext(t.Context(), self, "-test.v", "-test.run="+strings.Join(patterns, "/"))
	child.Env = append(os.Environ(), childVariable+"=1")
	return child
}

// RequirePass runs a command from [Child], and fails unless its test ran and passed.
func RequirePass(t *testing.T, child *exec.Cmd) {
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}
