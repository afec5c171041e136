package kernels

import (
	"bytes"
	"compress/gzip"
	"embed"
	"io"
)

//go:embed ptx
var compiled embed.FS

// PTX returns the code of a module.
func PTX(module string) (string, error) {
	packed, err := compiled.ReadFile("ptx/" + module + ".ptx.gz")
	if err != nil {
		return "", err
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(reader)
	return string(text), err
}
