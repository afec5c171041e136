package devicetest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"
)

// declaredPrimitives finds the types in package ir's source that have traits.
func declaredPrimitives(t *testing.T) (names []string) {
	paths, err := filepath.Glob("../../ir/*.go")
	require.NoError(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && file.Name.Name == "ir" && f.Recv != nil && f.Name.Name == "Traits" {
				names = append(names, f.Recv.List[0].Type.(*ast.Ident).Name)
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

// The suite has each device run or decline what it draws, so it must draw every primitive.
func TestEveryPrimitiveIsDrawn(t *testing.T) {
	drawn := map[string]bool{}
	for _, name := range []string{
		"Input", "Literal", "Reshape", "After", "View", "Assembly", "Extract", // These need no kernel.
		"ResultOf", // A pass replaces it.
		"Host",     // Only the CPU is asked for it.
	} {
		drawn[name] = true
	}
	all := maps.Clone(generators)
	maps.Copy(all, fusedGenerators)
	maps.Copy(all, extendedGenerators)
	for _, draw := range all {
		for seed := range 24 {
			drawn[reflect.TypeOf(draw(&generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), request: seed}).Primitive).Name()] = true
		}
	}
	for _, name := range declaredPrimitives(t) {
		require.True(t, drawn[name], "no generator draws an ir.%s", name)
	}
}
