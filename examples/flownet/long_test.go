//go:build long && linux

package main

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/internal/testkit"
)

func TestTwentyKills(t *testing.T) {
	seed, data := rand.Uint64(), writeKITTI(t, 5)
	t.Log("seed", seed)
	often := []string{"--save-every", "3", "--validate-every", "14", "--validation-pairs", "2", "--log-every", "2"}
	requireSurvivesKills(t, seed, 20, 8, func(dir string) []string { return small(data, dir, "200", often...) })
	requireSurvivesKills(t, seed, 20, 6, func(dir string) []string { return append([]string{"train", "--out", dir, "--steps", "140"}, often...) })
}

func TestAFullDiskLosesNoCheckpoint(t *testing.T) {
	disk := t.TempDir()
	testkit.Need(t, os.NewSyscallError("mounting a small disk", syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=32m")))
	defer func() { require.NoError(t, syscall.Unmount(disk, 0)) }()
	requireSurvivesAFullDisk(t, filepath.Join(disk, "run"), func(resume []string) {
		filler := filepath.Join(disk, "filler")
		for _, room := range []int64{0, 100 << 10, 700 << 10} {
			require.ErrorIs(t, os.WriteFile(filler, make([]byte, 32<<20), 0o644), syscall.ENOSPC)
			info, err := os.Stat(filler)
			require.NoError(t, err)
			require.NoError(t, os.Truncate(filler, info.Size()-room))
			start(t, "", resume...).requireFails(t, "no space left on device")
		}
		require.NoError(t, os.Remove(filler))
	})
}

func TestFlowOf4KFrames(t *testing.T) { requireFlowOfSize(t, 3840, 2160) }
