package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
)

const set = "NEON"

// The output so far.
var assembly, stubs strings.Builder

// kernel is the state of one function's emission.
type kernel struct {
	offsets        map[string]int // of the parameters
	prologue, code []string
	labels         int
	live           usage
	most           usage
	hoisted        map[string]vec // These take the last vector registers.
	parameters     map[string]reg // These take the last general registers.
}

var current kernel

// function emits a kernel, and returns its name.
func function(name, parameters string, body func()) string {
	name += set
	offsets, size := layOut(parameters)
	current = kernel{offsets: offsets, hoisted: map[string]vec{}, parameters: map[string]reg{}}
	body()
	emit("RET")
	if current.most.vectors+len(current.hoisted) > vectorRegisters || current.most.general+len(current.parameters) > generalRegisters {
		log.Fatalf("%s needs too many registers", name)
	}
	declaration := fmt.Sprintf("func %s(%s)", name, parameters)
	fmt.Fprintf(&stubs, "\n//go:noescape\n%s\n", declaration)
	fmt.Fprintf(&assembly, "\n// %s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", declaration, name, size)
	assembly.WriteString(strings.Join(slices.Concat(current.prologue, current.code), ""))
	return name
}

// layOut places the parameters on the stack. All but the last must take 8 bytes.
func layOut(parameters string) (offsets map[string]int, size int) {
	offsets = map[string]int{}
	for parameter := range strings.SplitSeq(parameters, ", ") {
		name, kind, _ := strings.Cut(parameter, " ")
		offsets[name] = size
		switch kind {
		case "bool":
			size++
		case "float32":
			size += 4
		default:
			size += 8
		}
	}
	return offsets, size
}

func emit(format string, operands ...any) {
	current.code = append(current.code, "\t"+fmt.Sprintf(format, operands...)+"\n")
}

// inPrologue moves what body emits to the start of the kernel.
func inPrologue(body func()) {
	mark := len(current.code)
	body()
	current.prologue = append(current.prologue, current.code[mark:]...)
	current.code = current.code[:mark]
}

// argument is where a parameter lies on the stack.
func argument(name string) string {
	offset, ok := current.offsets[name]
	if !ok {
		log.Fatalf("no parameter %s", name)
	}
	return fmt.Sprintf("%s+%d(FP)", name, offset)
}

func parameter(name string) reg { return copied(argument(name)) }
