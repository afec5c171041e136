package device_test

import (
	"fmt"
	"log"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/device/cpu"
	"github.com/eddy/eddy/ir"
)

func Example() {
	var d device.Device = cpu.Device{}
	vector := ir.Type{DType: ir.Float32, Shape: ir.Shape{2}}
	kernel, err := d.Compile(device.Request{Primitive: ir.Sqrt, Operands: []ir.Type{vector}, Result: vector})
	if err != nil {
		log.Fatal(err)
	}
	stream, err := d.NewStream()
	if err != nil {
		log.Fatal(err)
	}
	x := ir.TensorOf(vector, 9, 16)
	inPlace := []device.Buffer{device.HostBuffer(x.Data)}
	fmt.Println(stream.Launch(kernel, device.Call{Results: inPlace, Operands: inPlace}), stream.Wait(), stream.Close(), x.Values())
	// Output: <nil> <nil> <nil> [3 4]
}
