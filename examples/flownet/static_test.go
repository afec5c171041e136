//go:build linux

package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheDocumentedStaticBuildIsStatic(t *testing.T) {
	skipIfShort(t)
	step := regexp.MustCompile(`((?:\w+=\S+ )*)go build (-tags cpuonly)`).FindSubmatch(contents(t, "../../docs/flownet.md"))
	require.NotNil(t, step)
	path := filepath.Join(t.TempDir(), "flownet")
	build := exec.CommandContext(t.Context(), "go", append([]string{"build", "-o", path}, strings.Fields(string(step[2]))...)...)
	build.Env = append(os.Environ(), strings.Fields(string(step[1]))...)
	printed, err := build.CombinedOutput()
	require.NoError(t, err, string(printed))

	binary, err := elf.Open(path)
	require.NoError(t, err)
	defer func() { require.NoError(t, binary.Close()) }()
	for _, segment := range binary.Progs {
		require.NotContains(t, []elf.ProgType{elf.PT_INTERP, elf.PT_DYNAMIC}, segment.Type)
	}
	printed, err = exec.CommandContext(t.Context(), path, "devices").Output()
	require.NoError(t, err)
	require.Contains(t, string(printed), "cpu")
}
