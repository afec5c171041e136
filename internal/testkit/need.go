package testkit

import (
	"os"
	"testing"
)

// Need skips a test that lacks a native library or a tool, for the reason in err. With EDDY_NO_SKIP set, as in CI, it fails instead.
func Need(t testing.TB, err error) {
	t.Helper()
	switch {
	case err == nil:
	case os.Getenv("EDDY_NO_SKIP") != "":
		t.Fatal(err)
	default:
		t.Skip(err)
	}
}
