package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/eddy/eddy/internal/dl"
)

type (
	program uintptr
	sizer   = func(program, *int) int32
	reader  = func(program, *byte) int32
)

// compiler is NVRTC.
type compiler struct {
	Create    func(p *program, source, name string, headers int32, contents, names **byte) int32 `c:"nvrtcCreateProgram"`
	Compile   func(p program, count int32, options **byte) int32                                 `c:"nvrtcCompileProgram"`
	Destroy   func(*program) int32                                                               `c:"nvrtcDestroyProgram"`
	LogSize   sizer                                                                              `c:"nvrtcGetProgramLogSize"`
	Log       reader                                                                             `c:"nvrtcGetProgramLog"`
	PTXSize   sizer                                                                              `c:"nvrtcGetPTXSize"`
	PTX       reader                                                                             `c:"nvrtcGetPTX"`
	CubinSize sizer                                                                              `c:"nvrtcGetCUBINSize"`
	Cubin     reader                                                                             `c:"nvrtcGetCUBIN"`
}

// openCompiler loads NVRTC's built-ins first, which it would otherwise look for only where the system does.
func openCompiler(folder string) (c compiler, err error) {
	builtins, _ := filepath.Glob(filepath.Join(folder, "libnvrtc-builtins.so.*"))
	_, noBuiltins := dl.Open(builtins...)
	library, err := dl.Open(filepath.Join(folder, "libnvrtc.so.12"))
	if err = errors.Join(err, noBuiltins); err == nil {
		err = library.Bind(&c)
	}
	return c, err
}

// comments are dropped from the PTX, since those that number its calls depend on what else has been compiled.
var comments = regexp.MustCompile(`[ \t]*//.*`)

type output struct{ log, ptx, cubin []byte }

func (c compiler) compile(path, architecture string) (out output, err error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return out, err
	}
	var p program
	if c.Create(&p, string(source), filepath.Base(path), 0, nil, nil) != 0 {
		return out, errors.New("NVRTC did not take the source")
	}
	defer c.Destroy(&p)
	var options []*byte
	for _, option := range []string{"-arch=" + architecture, "-std=c++17", "-default-device", "-I" + filepath.Dir(path), "--ptxas-options=-v"} {
		options = append(options, &append([]byte(option), 0)[0])
	}
	get := func(size sizer, read reader) []byte {
		var n int
		size(p, &n)
		data := make([]byte, n+1)
		read(p, &data[0])
		return data[:n]
	}
	if c.Compile(p, int32(len(options)), &options[0]) != 0 {
		err = errors.New("it does not compile")
	}
	text := func(size sizer, read reader) []byte { return bytes.TrimRight(get(size, read), "\x00") }
	return output{text(c.LogSize, c.Log), comments.ReplaceAll(text(c.PTXSize, c.PTX), nil), get(c.CubinSize, c.Cubin)}, err
}
