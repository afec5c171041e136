// Package atomicfile replaces files whole or not at all, and removes what a killed writer leaves behind.
//
// A file is written under a temporary name in its own folder, and then renamed. Its writer locks it
// meanwhile. The system drops that lock when the process dies, which is how [Clean] tells the two apart.
package atomicfile

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

// temporaryPrefix starts the name of every file that is still being written.
const temporaryPrefix = ".eddy-partial-"

// WriteFile is [Write] for contents that are in memory.
func WriteFile(path string, data []byte) error { return Write(path, bytes.NewReader(data)) }

// Write puts a file at path once all of it is on the disk. An earlier file
// there passes on its permissions, and stays as it was if writing fails.
func Write(path string, contents io.Reader) error {
	file, unlock, err := createTemporary(filepath.Dir(path))
	if err != nil {
		return withPath(path, err)
	}
	defer unlock()
	err = cmp.Or(fill(file, path, contents), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // if this fails too, Clean removes the file later
	}
	return withPath(path, err)
}

// Clean removes a folder's temporary files whose writers have died. It leaves
// those that it has no right to remove, since they stand in nobody's way.
func Clean(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), temporaryPrefix) || !entry.Type().IsRegular() {
			continue
		}
		name := filepath.Join(dir, entry.Name())
		if unlock, locked, _ := tryLock(name); locked {
			_ = os.Remove(name)
			unlock()
		}
	}
}

// createTemporary returns a new file, which [Clean] leaves alone until unlock is called.
func createTemporary(dir string) (file *os.File, unlock func(), err error) {
	for {
		name := filepath.Join(dir, temporaryPrefix+rand.Text())
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err != nil {
			return nil, nil, err
		}
		// An error means that the file system has no locks, and then Clean cannot take one either.
		unlock, locked, err := tryLock(name)
		_, missing := os.Lstat(name)
		if (locked || err != nil) && !errors.Is(missing, fs.ErrNotExist) {
			return file, unlock, nil
		}
		// Clean found the file before it was locked.
		unlock()
		_ = file.Close()
	}
}

func tryLock(name string) (unlock func(), locked bool, err error) {
	if runtime.GOOS == "windows" { // there a file that is open cannot be removed, so it needs no lock
		return func() {}, true, nil
	}
	lock := flock.New(name, flock.SetFlag(os.O_RDWR))
	locked, err = lock.TryLock()
	return func() { _ = lock.Close() }, locked, err
}

// fill writes the temporary file that is to replace the one at path.
func fill(file *os.File, path string, contents io.Reader) error {
	if earlier, err := os.Lstat(path); err == nil && earlier.Mode().IsRegular() {
		_ = file.Chmod(earlier.Mode().Perm()) // some file systems have no permissions
	}
	if _, err := io.Copy(file, contents); err != nil {
		return err
	}
	return file.Sync()
}

// withPath makes an error name the file that was asked for, in place of the temporary one.
func withPath(path string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(filepath.Base(failure.Path), temporaryPrefix) {
		return &fs.PathError{Op: "write", Path: path, Err: failure.Err}
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return &fs.PathError{Op: "write", Path: path, Err: failure.Err}
	}
	return err
}
