package dist

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
)

// findLauncher returns a variable that a launcher has set, and the number of ranks if it gives that.
func findLauncher() (variable string, ranks int) {
	for _, name := range []string{"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"} {
		if ranks, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return name, ranks
		}
	}
	for _, name := range []string{"PMIX_RANK", "PMI_RANK", "PMI_ID"} {
		if os.Getenv(name) != "" {
			return name, 0
		}
	}
	return "", 0
}

const libraryVariable = "EDDY_MPI"

func libraryName() string {
	if runtime.GOOS == "darwin" {
		return "libmpi_abi.1.dylib"
	}
	return "libmpi_abi.so.1"
}

// libraries lists where to look: at the user's choice alone, or else in the launcher's own installation and then where the system does.
func libraries() (paths []string) {
	if chosen := os.Getenv(libraryVariable); chosen != "" {
		return []string{chosen}
	}
	onPath, _ := exec.LookPath("mpiexec")
	for _, launcher := range []string{fmt.Sprintf("/proc/%d/exe", os.Getppid()), onPath} {
		if program, err := filepath.EvalSymlinks(launcher); err == nil && launcher != "" {
			paths = append(paths, filepath.Join(program, "..", "..", "lib", libraryName()))
		}
	}
	return append(paths, libraryName())
}
