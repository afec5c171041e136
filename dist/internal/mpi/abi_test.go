package mpi

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
)

func TestTheBindingMatchesTheHeader(t *testing.T) {
	launcher, err := exec.LookPath("mpiexec.hydra")
	testkit.Need(t, err)
	header, err := os.ReadFile(filepath.Join(launcher, "../../include/mpi_abi.h"))
	testkit.Need(t, err)
	for name, want := range map[string]uint64{
		"COMM_WORLD": uint64(World), "FLOAT": uint64(Float), "DOUBLE": uint64(Double), "BYTE": uint64(Byte), "ABI_VERSION": abiVersion,
		"SUM": sum, "INFO_NULL": infoNull, "ERRORS_RETURN": errorsReturn, "IN_PLACE": inPlace, "THREAD_SERIALIZED": threadSerialized,
		"COMM_TYPE_SHARED": commTypeShared, "MAX_ERROR_STRING": maxErrorString,
	} {
		var got uint64
		_, err := fmt.Sscan(string(regexp.MustCompile(`MPI_` + name + ` +(?:= |\(\(.*?\))?(\d\w*)`).FindSubmatch(header)[1]), &got)
		require.NoError(t, err)
		require.Equal(t, want, got, name)
	}
	for field := range reflect.TypeFor[functions]().Fields() {
		if name := field.Tag.Get("c"); name != "exit" {
			var want, got []bool // whether each parameter has 32 bits, where the others have 64
			for parameter := range strings.SplitSeq(string(regexp.MustCompile(`\nint ` + name + `\((.*)\);`).FindSubmatch(header)[1]), ", ") {
				if parameter != "void" {
					want = append(want, strings.HasPrefix(parameter, "int ") && !strings.Contains(parameter, "*"))
				}
			}
			for in := range field.Type.Ins() {
				got = append(got, in.Size() == 4)
			}
			require.Equal(t, want, got, name)
		}
	}
}
