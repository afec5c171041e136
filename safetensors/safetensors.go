// Package safetensors reads and writes Hugging Face's safetensors format, which
// holds named tensors and text, and which PyTorch opens too.
package safetensors

import "github.com/eddy/eddy/ir"

// File is the contents of one file. A tensor with an axis of length 0 has no data.
type File struct {
	Tensors  map[string]ir.Tensor
	Metadata map[string]string
}

const (
	metadataKey = "__metadata__"
	maxHeader   = 100_000_000 // the format's own limit
)

// entry describes one tensor in the header.
type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}
