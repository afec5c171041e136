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
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/internal/testkit/mpitest"
)

// header returns the header of the MPI under test.
func header(t *testing.T) (text string, isOpenMPI bool) {
	launcher, isOpenMPI := mpitest.Launcher(t)
	path := filepath.Join(launcher, "../../include/mpi_abi.h")
	if isOpenMPI {
		folders, err := exec.Command(filepath.Join(launcher, "../mpicc"+filepath.Ext(launcher)), "--showme:incdirs").Output()
		testkit.Need(t, err)
		path = filepath.Join(strings.Fields(string(folders))[0], "mpi.h")
	}
	contents, err := os.ReadFile(path)
	testkit.Need(t, err)
	return string(contents), isOpenMPI
}

func find(t *testing.T, pattern, text string) string {
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(t, match, pattern)
	return match[1]
}

func TestTheConstantsMatchTheHeader(t *testing.T) {
	text, isOpenMPI := header(t)
	handleNames := []string{"COMM_WORLD", "FLOAT", "DOUBLE", "BYTE", "SUM", "INFO_NULL", "ERRORS_RETURN"}
	if isOpenMPI {
		for i, name := range handleNames {
			require.Equal(t, find(t, `#define MPI_`+name+` .*, (\w+)\)`, text), reflect.TypeFor[handles]().Field(i).Tag.Get("c"))
		}
		for name, want := range map[string]int32{"THREAD_SERIALIZED": openMPIEnums.threadSerialized, "COMM_TYPE_SHARED": openMPIEnums.commTypeShared} {
			require.Equal(t, int(want), strings.Count(find(t, `enum \{([^}]*)MPI_`+name+`,`, text), ","), name)
		}
		require.Equal(t, fmt.Sprint(inPlace), find(t, `MPI_IN_PLACE +\(\(void \*\) (\d+)\)`, text))
		return
	}
	constants := map[string]any{
		"ABI_VERSION": abiVersion, "IN_PLACE": inPlace, "MAX_ERROR_STRING": maxErrorString, "MAX_LIBRARY_VERSION_STRING": maxVersionString,
		"THREAD_SERIALIZED": standardEnums.threadSerialized, "COMM_TYPE_SHARED": standardEnums.commTypeShared,
	}
	for i, name := range handleNames {
		constants[name] = reflect.ValueOf(standardHandles).Field(i).Uint()
	}
	for name, want := range constants {
		var got uint64
		_, err := fmt.Sscan(find(t, `MPI_`+name+` +(?:= |\(\(.*?\))?(\d\w*)`, text), &got)
		require.NoError(t, err)
		require.EqualValues(t, want, got, name)
	}
}

func TestTheFunctionsMatchTheHeader(t *testing.T) {
	text, _ := header(t)
	for field := range reflect.TypeFor[functions]().Fields() {
		name := field.Tag.Get("c")
		if name == "exit" {
			continue
		}
		var want, got []bool // whether each parameter has 32 bits, where the others have 64
		for parameter := range strings.SplitSeq(find(t, `\n(?:OMPI_DECLSPEC +)?int `+name+`\(([^)]*)\);`, text), ",") {
			if parameter != "void" {
				want = append(want, strings.Fields(parameter)[0] == "int" && !strings.Contains(parameter, "*"))
			}
		}
		for in := range field.Type.Ins() {
			got = append(got, in.Size() == 4)
		}
		require.Equal(t, want, got, name)
	}
}

func TestLongMessagesGoInPieces(t *testing.T) {
	from, to := make([]byte, 20), make([]byte, 20)
	offset := func(p unsafe.Pointer, in []byte) int { return int(uintptr(p) - uintptr(unsafe.Pointer(&in[0]))) }
	var calls [][3]int
	l := Library{maxCount: 2}
	l.call.AllReduce = func(source uintptr, target unsafe.Pointer, count int32, _, _ uintptr, _ Comm) int32 {
		calls = append(calls, [3]int{int(source - uintptr(unsafe.Pointer(&from[0]))), offset(target, to), int(count)})
		return 0
	}
	l.call.Broadcast = func(data unsafe.Pointer, count int32, _ uintptr, root int32, _ Comm) int32 {
		calls = append(calls, [3]int{int(root), offset(data, to), int(count)})
		return 0
	}
	require.NoError(t, l.Sum(to, from, Float))
	require.NoError(t, l.Broadcast(to[:3]))
	require.Equal(t, [][3]int{{0, 0, 2}, {8, 8, 2}, {16, 16, 1}, {0, 0, 2}, {0, 2, 1}}, calls)
}
