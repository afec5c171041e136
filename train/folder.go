package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/eddy/eddy/internal/atomicfile"
)

// The files of a run.
const (
	SettingsFile = "run.json"
	MetricsFile  = "metrics.jsonl"
	LastFile     = "last.safetensors"  // the checkpoint that a run resumes from
	BestFile     = "best.safetensors"  // the checkpoint that validated best
	WeightsFile  = "model.safetensors" // the last one's weights alone

	lockFile = ".lock"
)

// results are the files that cost time to make, in the order in which [Folder.Replace] deletes them.
var results = []string{LastFile, BestFile, WeightsFile, MetricsFile}

// ErrExists is wrapped by the error of [Folder.Create] in a folder that holds a run.
var ErrExists = errors.New("holds a run already")

// Folder is where a run keeps its files. One process at a time can write to it.
type Folder struct {
	Dir   string // only rank 0 uses it
	Group Group  // nil means alone
}

// Create starts a run, unless the folder holds one. The settings are whatever the caller
// needs in order to build the same job again, and are stored as JSON.
func (f Folder) Create(settings any) (*Run, error) {
	return f.start(settings, func() error {
		for _, name := range results {
			if info, err := os.Lstat(f.path(name)); err == nil && (name != MetricsFile || info.Size() > 0) {
				return fmt.Errorf("%s %w, with %s", f.Dir, ErrExists, name)
			}
		}
		return nil
	})
}

// Replace is [Folder.Create], but deletes the files of a run that is there.
func (f Folder) Replace(settings any) (*Run, error) {
	return f.start(settings, func() error {
		for _, name := range append([]string{SettingsFile}, results...) {
			if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

// start locks the folder, has prepare check it or empty it, and writes the settings.
func (f Folder) start(settings any, prepare func() error) (*Run, error) {
	return f.open(func(r *Run) (err error) {
		if r.position.Settings, err = json.MarshalIndent(settings, "", "\t"); err != nil {
			return err
		}
		if err := os.MkdirAll(f.Dir, 0o777); err != nil {
			return err
		}
		if err := r.lockFolder(); err != nil {
			return err
		}
		if err := prepare(); err != nil {
			return err
		}
		return atomicfile.WriteFile(f.path(SettingsFile), append(r.position.Settings, '\n'))
	})
}

// Resume opens the folder's run, and decodes its settings into what settings points to.
// A run that ended before its first checkpoint starts again.
func (f Folder) Resume(settings any) (*Run, error) {
	r, err := f.open(func(r *Run) error {
		_, noCheckpoint := os.Stat(f.path(LastFile))
		if _, err := os.Stat(f.path(SettingsFile)); err != nil && noCheckpoint != nil {
			return fmt.Errorf("%s holds no run to resume: %w", f.Dir, err)
		}
		if err := r.lockFolder(); err != nil {
			return err
		}
		return r.readCheckpoint()
	})
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(r.position.Settings, settings); err != nil {
		return nil, errors.Join(fmt.Errorf("the settings of the run in %s: %w", f.Dir, err), r.Close())
	}
	return r, nil
}

// open has rank 0 prepare a run, and tells the others where it stands.
func (f Folder) open(prepare func(*Run) error) (*Run, error) {
	r := &Run{folder: f, team: team{cmp.Or[Group](f.Group, alone{})}, position: position{Format: positionFormat, Recorded: -1}}
	text, err := r.team.fromLeader(func() ([]byte, error) {
		if err := prepare(r); err != nil {
			return nil, err
		}
		return json.Marshal(r.position)
	})
	if err == nil {
		err = json.Unmarshal(text, &r.position)
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Settings decodes the settings of the folder's run, which may be going on.
func (f Folder) Settings(into any) error {
	text, err := os.ReadFile(f.path(SettingsFile))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, into); err != nil {
		return fmt.Errorf("%s: %w", f.path(SettingsFile), err)
	}
	return nil
}

func (f Folder) path(name string) string { return filepath.Join(f.Dir, name) }

// forFiles calls do for each of the folder's files, and returns the first error.
func (f Folder) forFiles(do func(name string) error) error {
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		err = cmp.Or(err, do(entry.Name()))
	}
	return err
}

// lockFolder claims the folder until the run is closed or the process ends, and removes the files that a killed run left half written.
func (r *Run) lockFolder() error {
	r.lock = flock.New(r.folder.path(lockFile))
	locked, err := r.lock.TryLock()
	if err != nil {
		return fmt.Errorf("locking %s: %w", r.folder.Dir, err)
	}
	if !locked {
		return fmt.Errorf("another process is training in %s", r.folder.Dir)
	}
	atomicfile.Clean(r.folder.Dir)
	return r.folder.forFiles(func(name string) error {
		if isNumberedTemporary(name) {
			return os.Remove(r.folder.path(name))
		}
		return nil
	})
}

// isNumberedTemporary recognises the half-written files, such as ".last.safetensors123", that older run folders may hold.
func isNumberedTemporary(name string) bool {
	unnumbered := strings.TrimRight(name, "0123456789")
	target, isHidden := strings.CutPrefix(unnumbered, ".")
	return isHidden && unnumbered != name && (target == SettingsFile || slices.Contains(results, target))
}
