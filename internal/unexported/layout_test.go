package unexported

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
)

func TestADifferentLayoutIsNamed(t *testing.T) {
	require.NoError(t, checkLayout())
	require.EqualError(t, findField[gorgonia.Node, int]("children").err, "gorgonia.Node has no field children of type int")
	require.EqualError(t, findField[gorgonia.Node, int]("parents").err, "gorgonia.Node has no field parents of type int")

	defer func(sum any) { mirrors["sumOp"] = sum }(mirrors["sumOp"])
	defer delete(mirrors, "renamedOp")
	mirrors["sumOp"] = struct{ Along string }{}
	mirrors["renamedOp"] = Unary{}
	require.EqualError(t, checkLayout(), "gorgonia.sumOp has no field along of type string\nthere is no op of type renamedOp")
}

func TestFieldsAreCopiedFromValuesAndPointers(t *testing.T) {
	type private struct{ padH, āxis int }
	for _, from := range []any{private{1, 2}, &private{1, 2}} {
		var mirror struct {
			PadH int
			Axis int `gorgonia:"āxis"`
		}
		require.NoError(t, copyFields(reflect.ValueOf(&mirror).Elem(), from))
		require.Equal(t, [2]int{1, 2}, [2]int{mirror.PadH, mirror.Axis})
	}
}

func BenchmarkCheckLayout(b *testing.B) {
	for b.Loop() {
		require.NoError(b, checkLayout())
	}
}
