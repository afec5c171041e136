package cudatest

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// Bindings is what a package believes of one of the vendor's headers.
type Bindings struct {
	Header    string
	Functions any               // a struct for package dl
	Types     map[string]string // the C type for which each named Go type stands
	Constants string            // Go source, in which each constant's comment is its name in C
}

const matching = `
#include <string_view>
#include <type_traits>
#define QUOTE(x) #x
#define SYMBOL(x) std::string_view(QUOTE(x))
template <size_t N> struct Integer;
template <class T> struct Pointer;
struct Address;
struct Text;
template <class C, class Go> constexpr bool fits = std::is_same_v<C, Go>;
template <class C, size_t N> constexpr bool fits<C, Integer<N>> = (std::is_integral_v<C> || std::is_enum_v<C>) && sizeof(C) == N;
template <class C, class T> constexpr bool fits<C*, Pointer<T>> = fits<std::remove_const_t<C>, T>;
template <class C> constexpr bool fits<C, Address> = std::is_convertible_v<const void*, const std::remove_pointer_t<C>*> || std::is_same_v<C, CUdeviceptr>;
template <class C> constexpr bool fits<C, Text> = std::is_convertible_v<const char*, C>;
template <class... Go, class R, class... C> constexpr bool takes(R (*)(C...)) { return (fits<C, Go> && ...); }
template <class Go, class R, class... C> constexpr bool gives(R (*)(C...)) { return fits<R, Go>; }
`

var version = regexp.MustCompile(`_v\d$`)

// Check has g++ compare the bindings with the header: each symbol's version, its arguments and its result, and each constant.
func (b Bindings) Check(t testing.TB) error {
	need(t, available())
	source := "#include <" + b.Header + ">" + matching
	for field := range reflect.TypeOf(b.Functions).Fields() {
		symbol, result := field.Tag.Get("c"), "void"
		var arguments []string
		for argument := range field.Type.Ins() {
			arguments = append(arguments, b.spell(argument))
		}
		for out := range field.Type.Outs() {
			result = b.spell(out)
		}
		source += fmt.Sprintf("static_assert(SYMBOL(%s) == %[2]q && takes<%s>(%[2]s) && gives<%[4]s>(%[2]s));\n",
			version.ReplaceAllString(symbol, ""), symbol, strings.Join(arguments, ", "), result)
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", b.Constants, parser.ParseComments)
	if err != nil {
		return err
	}
	for node := range ast.Preorder(file) {
		if block, ok := node.(*ast.GenDecl); ok && block.Tok == token.CONST {
			for _, spec := range block.Specs {
				constant := spec.(*ast.ValueSpec)
				source += fmt.Sprintf("static_assert(%s == %s);\n", strings.TrimSpace(constant.Comment.Text()), types.ExprString(constant.Values[0]))
			}
		}
	}
	path := filepath.Join(t.TempDir(), "check.cpp")
	return errors.Join(os.WriteFile(path, []byte(source), 0o644), compile("-fsyntax-only", path))
}

func (b Bindings) spell(t reflect.Type) string {
	switch named, ok := b.Types[t.Name()]; {
	case ok:
		return fmt.Sprintf("std::enable_if_t<sizeof(%s) == %d, %[1]s>", named, t.Size())
	case t.Kind() == reflect.Pointer:
		return "Pointer<" + b.spell(t.Elem()) + ">"
	case t.Kind() == reflect.UnsafePointer:
		return "Address"
	case t.Kind() == reflect.String:
		return "Text"
	}
	return fmt.Sprintf("Integer<%d>", t.Size())
}
