package graph

import (
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// callers returns the stack of its caller's caller. It is deep enough for a dozen nested layers.
func callers() []uintptr {
	var stack [96]uintptr
	return slices.Clone(stack[:runtime.Callers(3, stack[:])])
}

// site describes an origin by the calls in the user's code that led to it, the innermost first, and by its layer.
// It is "" if neither is known.
func (o *Origin) site() string {
	if o == nil {
		return ""
	}
	var calls []string
	folder, reachedProgram := "", false
	frames := runtime.CallersFrames(o.stack)
	for more := len(o.stack) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		// A dependency's path has its version. One that the program calls may hold the model, but one that calls the program is noise.
		isDependency := strings.Contains(frame.File, "@v")
		if !isUsersCode(frame) || isDependency && reachedProgram {
			continue
		}
		reachedProgram = !isDependency
		file := frame.File
		if path.Dir(file) == folder { // A folder is not repeated from one call to the next.
			file = path.Base(file)
		}
		folder = path.Dir(frame.File)
		calls = append(calls, fmt.Sprintf("%s:%d", file, frame.Line))
	}
	text := strings.Join(calls, ", called from ")
	if o.Layer != "" {
		text = strings.TrimPrefix(fmt.Sprintf("%s, in layer %q", text, o.Layer), ", ")
	}
	return text
}

var modulePath = path.Dir(reflect.TypeFor[Graph]().PkgPath()) + "/"

func isUsersCode(frame runtime.Frame) bool {
	if inside, isOurs := strings.CutPrefix(frame.Function, modulePath); isOurs {
		return strings.HasPrefix(inside, "examples/") || strings.HasSuffix(frame.File, "_test.go")
	}
	pkg, _, _ := strings.Cut(frame.Function, ".")
	return !slices.Contains([]string{"runtime", "testing", "reflect"}, pkg)
}
