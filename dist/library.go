package dist

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/eddy/eddy/dist/internal/mpi"
)

const libraryVariable = "EDDY_MPI"

// load opens an MPI library that can join the launcher's job. It refuses one of the other
// family, because starting that would abort the process or make each rank a job of its own.
func (l launcher) load() (*mpi.Library, error) {
	advice := fmt.Sprintf("set %s to the path of its %s", libraryVariable, strings.Join(l.libraryNames(), " or "))
	library, err := mpi.Load(l.libraryPaths()...)
	if err != nil {
		return nil, fmt.Errorf("%w; install an MPI such as MPICH 5 or Open MPI 4 or 5, or %s", err, advice)
	}
	if l.isOpenMPI() && !library.IsOpenMPI || l.isMPICH() && library.IsOpenMPI {
		return nil, fmt.Errorf("%s does not understand that launcher: use the launcher's own MPI, and %s", library.Path, advice)
	}
	return library, nil
}

func (l launcher) isOpenMPI() bool { return l.variable == openMPISize }

// isMPICH needs the program, because srun sets the same variable and can start either family.
func (l launcher) isMPICH() bool { return l.variable == pmiSize && l.program != "" }

// libraryNames lists the files that may understand the launcher, the likeliest first.
func (l launcher) libraryNames() []string {
	standard, openMPI := "libmpi_abi.so.1", "libmpi.so.40"
	if runtime.GOOS == "darwin" {
		standard, openMPI = "libmpi_abi.1.dylib", "libmpi.40.dylib"
	}
	switch {
	case l.isOpenMPI():
		return []string{openMPI, standard}
	case l.isMPICH():
		return []string{standard}
	}
	return []string{standard, openMPI}
}

// libraryPaths lists where to look: at the user's choice alone, or else in the launcher's installation and then
// where the system looks. For a launcher that has no MPI of its own, such as srun, the mpiexec on the PATH stands in.
func (l launcher) libraryPaths() (paths []string) {
	if chosen := os.Getenv(libraryVariable); chosen != "" {
		return []string{chosen}
	}
	program := l.program
	if program == "" {
		program, _ = exec.LookPath("mpiexec")
	}
	if resolved, err := filepath.EvalSymlinks(program); err == nil && program != "" {
		for _, name := range l.libraryNames() {
			found, _ := filepath.Glob(filepath.Join(resolved, "..", "..", "lib*", name)) // lib or lib64
			paths = append(paths, found...)
		}
	}
	return append(paths, l.libraryNames()...)
}
