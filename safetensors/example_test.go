package safetensors_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "weights.safetensors")

	bias := ir.TensorOf(ir.Type{DType: ir.Float32, Shape: ir.Shape{2}}, 1, -1)
	fmt.Println(safetensors.File{Tensors: map[string]ir.Tensor{"bias": bias}}.Write(path))
	file, err := safetensors.Read(path)
	fmt.Println(file.Tensors["bias"].Values(), err)
	// Output:
	// <nil>
	// [1 -1] <nil>
}
