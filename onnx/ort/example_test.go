package ort_test

import (
	"fmt"
	"log"
	"os"

	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/onnx/ort"
)

// This runs what `flownet export --out flow.onnx` wrote.
func Example() {
	file, err := os.ReadFile("flow.onnx")
	if err != nil {
		log.Fatal(err)
	}
	runtime, err := ort.Load("")
	if err != nil {
		log.Fatal(err)
	}
	session, err := runtime.NewSession(file, ort.Provider{})
	if err != nil {
		log.Fatal(err)
	}
	frame, flow := ir.NewTensor(ir.Type{Shape: ir.Shape{1, 3, 480, 640}}), ir.NewTensor(ir.Type{Shape: ir.Shape{1, 2, 480, 640}})
	fmt.Println(session.Run(ort.Tensors{"frame1": frame, "frame2": frame}, ort.Tensors{"flow": flow}))
}
