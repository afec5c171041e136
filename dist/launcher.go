package dist

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// launcher is the program that started this process as a rank of a job.
type launcher struct {
	variable string // the environment variable that shows it
	ranks    int    // 0 if it does not say
	program  string // its path, or "" if it is not among our ancestors
}

// The variables in which launchers give the number of ranks.
const (
	openMPISize = "OMPI_COMM_WORLD_SIZE"
	mvapichSize = "MV2_COMM_WORLD_SIZE"
	pmiSize     = "PMI_SIZE" // from MPICH's and Intel's mpiexec, and from srun --mpi=pmi2
	slurmSize   = "SLURM_STEP_NUM_TASKS"
)

// sizeVariables maps each program that starts ranks to the variable that it sets for them.
var sizeVariables = map[string]string{
	"orterun": openMPISize, "orted": openMPISize, "prte": openMPISize, "prted": openMPISize, "prterun": openMPISize,
	"hydra_pmi_proxy": pmiSize, "pmi_proxy": pmiSize,
}

// findLauncher reports whether this process is one of several ranks. Variables are inherited, so those of an outer
// launcher may be set too. The nearest launcher among our ancestors decides; without one, only the variables can.
func findLauncher() (l launcher, found bool) {
	for _, program := range ancestors() {
		variable := sizeVariables[filepath.Base(program)]
		if ranks, isSet := number(variable); isSet {
			return launcher{variable, ranks, program}, ranks != 1
		}
	}
	sizes, rankNumbers := []string{openMPISize, mvapichSize, pmiSize, slurmSize}, []string{"PMIX_RANK", "PMI_RANK", "PMI_ID"}
	if inSlurmShell() { // Slurm set the other variables for the shell, and not for the commands that are typed into it.
		sizes = []string{openMPISize, mvapichSize}
		rankNumbers = nil
	}
	for _, variable := range sizes {
		if ranks, isSet := number(variable); ranks > 1 {
			return launcher{variable: variable, ranks: ranks}, true
		} else if isSet {
			rankNumbers = nil
		}
	}
	if i := slices.IndexFunc(rankNumbers, func(variable string) bool { return os.Getenv(variable) != "" }); i >= 0 {
		return launcher{variable: rankNumbers[i]}, true
	}
	return launcher{}, false
}

func number(variable string) (n int, isSet bool) {
	n, err := strconv.Atoi(os.Getenv(variable))
	return n, err == nil
}

// inSlurmShell reports whether this process is a command in the shell of "srun --pty bash". A job that is
// started from that shell inherits SLURM_PTY_PORT, but its tasks do not read from a terminal.
func inSlurmShell() bool {
	task, _ := number("SLURM_TASK_PID")
	rank, _ := number("SLURM_PROCID")
	if os.Getenv("SLURM_PTY_PORT") == "" || rank != 0 || task == os.Getpid() {
		return false
	}
	input, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", task))
	return err != nil || strings.HasPrefix(input, "/dev/pts/")
}

// ancestors lists the programs of this process's parent, grandparent and so on, as far as /proc shows them.
func ancestors() (programs []string) {
	for pid := os.Getppid(); pid > 0; {
		program, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
		if err != nil {
			break
		}
		programs = append(programs, program)
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, parent, _ := strings.Cut(string(status), "\nPPid:")
		if _, err := fmt.Sscan(parent, &pid); err != nil {
			break
		}
	}
	return programs
}
