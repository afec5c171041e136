//go:build !windows

package safetensors

import (
	"io"

	"github.com/google/renameio/v2"
)

// replace puts a file in place once all of it is on the disk.
func replace(path string, contents io.Reader) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := io.Copy(pending, contents); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
