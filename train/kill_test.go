package train

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/graph"
)

// victimVariable makes the test binary train in the folder that it names, until it is killed.
const victimVariable = "TRAIN_TEST_VICTIM"

// heavy spends most of its time on saving.
func heavy(steps int) Job {
	job := regression()
	graph.Wrap(job.Loss.Graph()).Leaf(graph.State, "ballast", graph.Zeros, tensor.Uint8, 16<<20)
	job.Steps, job.SaveEvery, job.Validation = steps, 1, Validation{}
	return job
}

// litter lists the files in a folder that are no part of a run.
func litter(dir string) (names []string) {
	entries, _ := os.ReadDir(dir) // The folder may not be there yet.
	for _, entry := range entries {
		name := entry.Name()
		if !slices.Contains(results, name) && name != SettingsFile && name != lockFile && !strings.HasPrefix(name, eventsPrefix) {
			names = append(names, name)
		}
	}
	return names
}

func TestAResumeClearsWhatAKillDuringASaveLeaves(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		open := Folder{Dir: dir}.Resume
		require.NoError(t, trainIn(context.Background(), open, heavy(1000)))
		return
	}
	f, temporary := Folder{Dir: filepath.Join(t.TempDir(), "run")}, t.TempDir()
	require.NoError(t, trainIn(t.Context(), f.Create, heavy(1)))
	for attempt := 0; len(litter(f.Dir)) == 0; attempt++ {
		require.Less(t, attempt, 20, "no kill came during a save")
		victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		victim.Env = append(os.Environ(), victimVariable+"="+f.Dir, "TMPDIR="+temporary)
		require.NoError(t, victim.Start())
		require.Eventually(t, func() bool { return len(litter(f.Dir)) > 0 }, time.Minute, 2*time.Millisecond)
		require.NoError(t, victim.Process.Kill())
		require.Error(t, victim.Wait())
	}
	require.Empty(t, litter(temporary))
	require.NoError(t, os.WriteFile(f.path("."+LastFile+"123"), nil, 0o644))

	run, err := f.Resume(new(settings))
	require.NoError(t, err)
	require.Empty(t, litter(f.Dir))
	require.NoError(t, run.Train(t.Context(), heavy(run.Step()+1)))
	require.NoError(t, run.Close())
}
