// Package ort runs an ONNX file in ONNX Runtime, without cgo, so that a program can check
// an exported model in the runtime that will serve it. docs/npu.md says how to install that.
package ort

import "github.com/eddy/eddy/internal/onnx/ort"

// LibraryVariable is the environment variable that holds the library's path, where the system's loader does not find it.
const LibraryVariable = ort.LibraryVariable

// Runtime is a loaded library, which is safe for concurrent use. Its method NewSession(file, provider) compiles a model.
type Runtime = ort.Runtime

// Provider is an execution provider: its Name, its Options, and the path of its Plugin if it has one.
// The zero value is the runtime's own, on the CPU.
type Provider = ort.Provider

// Session is a compiled model, which many goroutines may run at once. Its method Run(inputs, outputs) fills
// the outputs, which have the types that the model gives them and share no memory with the inputs.
type Session = ort.Session

// Tensors gives a model's inputs or outputs by name.
type Tensors = ort.Tensors

// Load opens the library at a path. For "" that is the one in [LibraryVariable], or else the system's.
func Load(path string) (*Runtime, error) { return ort.Load(path) }
