// Package kernels holds the CUDA kernels, and turns a request into launches of them. It never calls the driver.
//
// The kernels' source is in src, where each .cu file is one module. Go generates src/params.cuh from the
// types and constants here, and then compiles each module into ptx, which is embedded.
package kernels

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/eddy/eddy/device"
	"github.com/eddy/eddy/internal/intmath"
)

//go:generate go run ./gen

// Target is what a plan depends on in a GPU.
type Target struct {
	Processors int
	Warpgroups bool // it has wgmma
}

// Plan is the launches that compute one primitive, and the memory that they need.
type Plan struct {
	Launches []Launch
	Scratch  int
	Table    []byte
}

// Launch is one kernel on a grid of one dimension.
type Launch struct {
	Module, Name            string
	Blocks, Threads, Shared int
	params                  []byte
	refs                    []int // where in params there are Refs
}

// Ref stands for an address in a kernel's parameter: a region in its high bits, and an offset in bytes. 0 is a null pointer.
type Ref uint64

const regionShift = 44

const (
	result Ref = (iota + 1) << regionShift
	scratch
	table
	fault
	secondResult
	firstOperand = secondResult + (maxResults-1)<<regionShift
)

// maxResults is the most results that one kernel can have.
const maxResults = 256

func resultAt(i int) Ref {
	if i == 0 {
		return result
	}
	return secondResult + Ref(i-1)<<regionShift
}

func operand(i int) Ref { return firstOperand + Ref(i)<<regionShift }

// Resolve returns the address that r stands for in a call. faults is where the stream's [Fault] lies.
func (r Ref) Resolve(c device.Call, faults uintptr) uintptr {
	offset := r & (1<<regionShift - 1)
	var base unsafe.Pointer
	switch region := r - offset; region {
	case 0:
	case result:
		base = c.Results[0].Address
	case scratch:
		base = c.Scratch.Address
	case table:
		base = c.Table.Address
	case fault:
		return faults
	default:
		if region < firstOperand {
			base = c.Results[1+(region-secondResult)>>regionShift].Address
		} else {
			base = c.Operands[(region-firstOperand)>>regionShift].Address
		}
	}
	return uintptr(base) + uintptr(offset)
}

// MaxParams is the most bytes that CUDA lets a kernel take.
const MaxParams = 4096

// Bind writes the kernel's parameter for a call.
func (l *Launch) Bind(params *[MaxParams]byte, c device.Call, faults uintptr) {
	copy(params[:], l.params)
	for _, at := range l.refs {
		word := unsafe.Pointer(&params[at])
		*(*uintptr)(word) = (*Ref)(word).Resolve(c, faults)
	}
}

// builder collects a plan. Once it has declined, the plan is of no use.
type builder struct {
	Plan
	Target
	device.Request
	declined error
}

func (b *builder) decline(format string, args ...any) { b.declined = device.Decline(format, args...) }

func (b *builder) scratch(bytes int) Ref {
	at := roundUp(b.Scratch, device.Alignment)
	b.Scratch = at + bytes
	if b.Scratch >= 1<<regionShift {
		b.decline("it needs %d bytes of scratch memory", b.Scratch)
	}
	return scratch + Ref(at)
}

func tabulate[T any](b *builder, items []T) Ref {
	const alignment = 16
	at := roundUp(len(b.Table), alignment)
	b.Table = slices.Concat(b.Table, make([]byte, at-len(b.Table)), bytesOf(items))
	return table + Ref(at)
}

func bytesOf[T any](items []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(reflect.TypeFor[T]().Size()))
}

// grid is the size of a launch, with the bytes of shared memory that each block has.
type grid struct{ blocks, threads, shared int }

// threads is a grid with at least that many.
func threads(count int) grid { return grid{intmath.CeilDiv(count, blockThreads), blockThreads, 0} }

func (g grid) sharing(bytes int) grid { return grid{g.blocks, g.threads, bytes} }

// resident is a grid whose threads loop over that much work: no larger than the GPU runs at once.
func (b *builder) resident(count int) grid { return threads(min(count, b.Processors*4*blockThreads)) }

// named joins a kernel's name to the type, size or precision that it is for.
func named(name string, form any) string { return fmt.Sprintf("%s_%v", name, form) }

func launch[P any](b *builder, module, name string, g grid, params P) {
	if g.blocks > math.MaxInt32 {
		b.decline("it needs %d blocks of threads", g.blocks)
	}
	b.Launches = append(b.Launches, Launch{module, name, g.blocks, g.threads, g.shared, bytesOf([]P{params}), refsIn(reflect.TypeFor[P](), 0)})
}

func refsIn(t reflect.Type, at int) (refs []int) {
	switch {
	case t == reflect.TypeFor[Ref]():
		return []int{at}
	case t.Kind() == reflect.Array && t.Elem() == reflect.TypeFor[Ref]():
		for i := range t.Len() {
			refs = append(refs, at+i*int(t.Elem().Size()))
		}
	case t.Kind() == reflect.Struct:
		for field := range t.Fields() {
			refs = append(refs, refsIn(field.Type, at+int(field.Offset))...)
		}
	}
	return refs
}

func roundUp(a, b int) int { return intmath.CeilDiv(a, b) * b }
