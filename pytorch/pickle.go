package pytorch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// unpickle reads the first pickle in data, and returns what follows it too.
func (r *reader) unpickle(data []byte) (object any, rest []byte, err error) {
	screened, rest, err := screen(data)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if cause := recover(); cause != nil { // The library indexes and hashes what it reads without checking it.
			err = fmt.Errorf("its pickle is damaged: %v", cause)
		}
	}()
	unpickler := pickle.NewUnpickler(bytes.NewReader(screened))
	unpickler.FindClass = func(module, name string) (any, error) {
		if len(module)+len(name) > maxName {
			return nil, errors.New("a class's name is too long")
		}
		return &class{strings.TrimPrefix(module, modulePrefix) + "." + name}, nil
	}
	unpickler.PersistentLoad = r.storageOf
	if object, err = unpickler.Load(); err != nil {
		return nil, nil, fmt.Errorf("its pickle cannot be read: %.200s", err.Error()) // it may quote much of the file
	}
	return object, rest, nil
}

// The opcodes that screen treats apart.
const (
	opStop   = '.'
	opGlobal = 'c'
	opLong4  = 0x8b
	opFrame  = 0x95
)

// modulePrefix goes before the module of each class that a pickle names. The library then asks for every
// class, also for those that it knows: its own OrderedDict cannot read what Python 2 wrote.
const modulePrefix = "python."

// maxOpcodes bounds the time and the memory that one pickle takes. A tensor needs about 30.
const maxOpcodes = 1 << 23

var errCutShort = errors.New("its pickle is cut short")

// screen copies the first pickle in data, and checks that each opcode's argument lies within the data, because the
// library allocates whatever length it reads. Frames only help buffering, and are left out.
func screen(data []byte) (screened, rest []byte, err error) {
	for range maxOpcodes {
		if len(data) == 0 {
			return nil, nil, errCutShort
		}
		opcode := data[0]
		length, err := argumentLength(opcode, data[1:])
		if err != nil {
			return nil, nil, err
		}
		argument := data[1 : 1+length]
		data = data[1+length:]
		switch opcode {
		case opStop:
			return append(screened, opcode), data, nil
		case opFrame:
			continue
		case opGlobal:
			screened = append(append(screened, opcode), modulePrefix...)
		default:
			screened = append(screened, opcode)
		}
		screened = append(screened, argument...)
	}
	return nil, nil, fmt.Errorf("its pickle has over %d instructions", maxOpcodes)
}

// argumentForm is the form of an opcode's argument: some bytes, a count and that many bytes, or some lines.
type argumentForm struct {
	isKnown                  bool
	bytes, countBytes, lines int
}

// argumentForms has the opcodes of the binary protocols, 2 to 5.
var argumentForms = func() (forms [256]argumentForm) {
	for _, group := range []struct {
		opcodes string
		form    argumentForm
	}{
		{"(.012NQR)]}abdelostu\x81\x85\x86\x87\x88\x89\x8f\x90\x91\x93\x94", argumentForm{}},
		{"Khq\x80", argumentForm{bytes: 1}},
		{"M", argumentForm{bytes: 2}},
		{"Jjr", argumentForm{bytes: 4}},
		{"G\x95", argumentForm{bytes: 8}},
		{"CU\x8a\x8c", argumentForm{countBytes: 1}},
		{"BTX\x8b", argumentForm{countBytes: 4}},
		{"\x8d\x8e\x96", argumentForm{countBytes: 8}},
		{"c", argumentForm{lines: 2}},
	} {
		group.form.isKnown = true
		for _, opcode := range []byte(group.opcodes) {
			forms[opcode] = group.form
		}
	}
	return forms
}()

// maxLongBytes bounds an integer, which the library decodes in quadratic time.
const maxLongBytes = 1 << 10

// argumentLength is the length of an opcode's argument, with which data starts.
func argumentLength(opcode byte, data []byte) (int, error) {
	form := argumentForms[opcode]
	if !form.isKnown {
		return 0, fmt.Errorf("its pickle has the opcode %#x, which torch.save does not write", opcode)
	}
	length := form.bytes + form.countBytes
	if length > len(data) {
		return 0, errCutShort
	}
	var countBytes [8]byte
	copy(countBytes[:form.countBytes], data)
	count := binary.LittleEndian.Uint64(countBytes[:])
	if count > uint64(len(data)-length) {
		return 0, errCutShort
	}
	if opcode == opLong4 && count > maxLongBytes {
		return 0, fmt.Errorf("its pickle has an integer of %d bytes", count)
	}
	length += int(count)
	for range form.lines {
		end := bytes.IndexByte(data[length:], '\n')
		if end < 0 {
			return 0, errCutShort
		}
		length += end + 1
	}
	return length, nil
}

// class is a class or a function that a pickle names.
type class struct{ name string }

// Call stands in for calling it.
func (c *class) Call(args ...any) (any, error) {
	switch c.name {
	case "collections.OrderedDict":
		if len(args) > 0 {
			return &dict{pairs: args[0]}, nil
		}
		return new(dict), nil
	case "torch._utils._rebuild_tensor", "torch._utils._rebuild_tensor_v2":
		return newView(args)
	case "torch._utils._rebuild_parameter", "torch._utils._rebuild_parameter_with_state":
		if len(args) > 0 {
			return args[0], nil
		}
	}
	if strings.HasPrefix(c.name, "torch.") && strings.Contains(c.name, "._rebuild") {
		return unreadableTensor(c.name), nil
	}
	return opaque{}, nil
}

// PyNew stands in for making an instance of it.
func (c *class) PyNew(...any) (any, error) { return opaque{}, nil }

// unreadableTensor is the name of the function that rebuilds a sparse, quantised or other special tensor.
type unreadableTensor string

// opaque stands for any Python object that is no tensor, dictionary or list. It drops what it is given.
type opaque struct{}

func (opaque) PySetState(any) error { return nil }
func (opaque) Set(_, _ any)         {}
func (opaque) Append(any)           {}

// dict is an OrderedDict. It drops its attributes, such as a state_dict's _metadata.
type dict struct {
	pairs      any // the list of its first items, which Python 2 gives to the constructor
	types.Dict     // the items that are set afterwards
}

func (*dict) PySetState(any) error { return nil }

// elementsOf returns the elements of a list or a tuple, and nil for anything else.
func elementsOf(object any) []any {
	switch object := object.(type) {
	case *types.List:
		return *object
	case *types.Tuple:
		return *object
	}
	return nil
}
