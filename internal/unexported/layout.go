// Package unexported reads what Gorgonia keeps private: the fields of its nodes, graphs, ops and tape machine.
// It holds all of eddy's reflection into Gorgonia, and checks at start-up that those fields are as it expects.
package unexported

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"
)

// version is the release of Gorgonia whose private fields this package describes.
const version = "v0.9.18"

func init() {
	if err := checkLayout(); err != nil {
		panic(fmt.Sprintf("eddy reads private fields of gorgonia.org/gorgonia %s, and this program was built with a Gorgonia "+
			"that differs. Require that version in go.mod, with no replace directive. The differences:\n%v", version, err))
	}
}

func checkLayout() error {
	// The other checks use the fields of nodes and graphs, so those come first.
	nodeFields := errors.Join(nodeChildren.err, nodeName.err, nodeGroup.err, nodeValue.err)
	graphFields := errors.Join(graphCounter.err, graphPlaces.err, graphLeaves.err, graphConsumers.err)
	if err := errors.Join(nodeFields, graphFields); err != nil {
		return err
	}
	return errors.Join(checkOps(), checkTapeMachine())
}

// field locates a private field of type F in a struct of type S.
type field[S, F any] struct {
	offset uintptr
	err    error // is set if S has no such field
}

func findField[S, F any](name string) field[S, F] {
	owner, want := reflect.TypeFor[S](), reflect.TypeFor[F]()
	found, ok := owner.FieldByName(name)
	if !ok || found.Type != want {
		return field[S, F]{err: missingField(owner, name, want)}
	}
	return field[S, F]{offset: found.Offset}
}

// of returns the address of the field in s.
func (f field[S, F]) of(s *S) *F { return (*F)(unsafe.Add(unsafe.Pointer(s), f.offset)) }

// copyFields fills the struct `to` from the private fields of another struct, or of a pointer to one.
// Each field comes from the one that its tag names, or else from its own name with a lower-case initial.
func copyFields(to reflect.Value, from any) error {
	source := reflect.Indirect(reflect.ValueOf(from))
	if !source.CanAddr() {
		addressable := reflect.New(source.Type()).Elem()
		addressable.Set(source)
		source = addressable
	}
	for wanted, destination := range to.Fields() {
		name, tagged := wanted.Tag.Lookup("gorgonia")
		if !tagged {
			name = strings.ToLower(wanted.Name[:1]) + wanted.Name[1:]
		}
		private := source.FieldByName(name)
		if private.Kind() != wanted.Type.Kind() || !private.Type().ConvertibleTo(wanted.Type) {
			return missingField(source.Type(), name, wanted.Type)
		}
		destination.Set(reflect.NewAt(private.Type(), private.Addr().UnsafePointer()).Elem().Convert(wanted.Type))
	}
	return nil
}

func missingField(owner reflect.Type, name string, t reflect.Type) error {
	return fmt.Errorf("%v has no field %s of type %v", owner, name, t)
}
