package simd

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/eddy/eddy/device/cpu/internal/team"
	"github.com/eddy/eddy/device/cpu/internal/winograd"
	"github.com/eddy/eddy/internal/testkit"
	"github.com/eddy/eddy/ir"
)

const guard = 24 // elements on each side of every buffer

func between(t *rapid.T, lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "n") }

func noise(t *rapid.T, n int) []float32 {
	return testkit.Noise[float32](rapid.Uint64().Draw(t, "seed"), n)
}

// spiked has ties, zeros, infinities, NaNs and any other spikes among its noise.
func spiked(t *rapid.T, n int, others ...float64) []float32 {
	values := noise(t, n)
	for range between(t, 0, 6) {
		values[between(t, 0, n-1)] = float32(rapid.SampledFrom(append([]float64{0, 1, 1, math.Inf(1), math.Inf(-1), math.NaN()}, others...)).Draw(t, "spike"))
	}
	return values
}

// matchesPortable runs a kernel on every path, on one destination. Its gaps and
// its guards hold noise, which every path must leave as the portable one does.
func matchesPortable(t *rapid.T, size int, tolerance float64, kernel func(dst []float32)) {
	initial, results := noise(t, size+2*guard), map[string][]float32{}
	EachPath(func(name string) {
		results[name] = slices.Clone(initial)
		kernel(results[name][guard : guard+size : guard+size])
	})
	for name, got := range results {
		testkit.Close(t, results["portable"], got, tolerance, name)
		require.Equal(t, initial[:guard], got[:guard], name)
		require.Equal(t, initial[guard+size:], got[guard+size:], name)
	}
}

// layouts stores one matrix by rows, by columns, and with neither contiguous.
func layouts(values []float32, rows, cols int) []Matrix[float32] {
	all := []Matrix[float32]{{Row: cols, Col: 1}, {Row: 1, Col: rows}, {Row: 2 * cols, Col: 2}}
	for i, m := range all {
		all[i].Data = make([]float32, max((rows-1)*m.Row+(cols-1)*m.Col+1, 1))
		for at, v := range values[:rows*cols] {
			all[i].Data[at/cols*m.Row+at%cols*m.Col] = v
		}
	}
	return all
}

func TestGemm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n, k := between(t, 1, 20), 16*between(t, 1, 9), between(t, 0, 37)
		row, accumulate := n+between(t, 0, 5), rapid.Bool().Draw(t, "accumulate")
		a := rapid.SampledFrom(layouts(noise(t, m*k+1), m, k)).Draw(t, "a")
		b, next, cut := Rows(noise(t, k*row+n), row), noise(t, between(t, 0, 500)), between(t, 1, 3)
		matchesPortable(t, (m-1)*row+n, 1e-5, func(c []float32) {
			width := n - cut*Lanes[float32]()%16 // narrow vectors get every width of panel
			Gemm(Rows(c, row), a, b, m, width, k, accumulate, next)
			if width < n {
				Gemm(Rows(c, row).At(0, width), a, b.At(0, width), m, n-width, k, accumulate, nil)
			}
		})
	})
}

func TestGemmBitsDependOnNeitherLayoutNorCuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, n, k := between(t, 1, 14), 16*between(t, 1, 2), between(t, 2, 21)
		as, b, cut := layouts(noise(t, m*k), m, k), Rows(noise(t, k*n), n), between(t, 1, k-1)
		EachPath(func(name string) {
			want, got := make([]float32, m*n), make([]float32, m*n)
			Gemm(Rows(want, n), as[0], b, m, n, k, false, nil)
			for _, a := range as {
				Gemm(Rows(got, n), a, b, m, n, cut, false, nil)
				Gemm(Rows(got, n), a.At(0, cut), b.At(cut, 0), m, n, k-cut, true, nil)
				require.Equal(t, want, got, name)
			}
		})
	})
}

func TestMap(t *testing.T) {
	for f := Identity; f < Sign; f++ {
		rapid.Check(t, func(t *rapid.T) {
			rows, n := between(t, 1, 4), between(t, 1, 70)
			operand := func() Matrix[float32] {
				m := Matrix[float32]{Row: between(t, 0, n+3), Col: between(t, 0, 1)}
				m.Data = spiked(t, (rows-1)*m.Row+(n-1)*m.Col+1, -200, 100) // past both ends of Exp's range
				return m
			}
			a, b, row, slope := operand(), operand(), n+between(t, 0, 9), rapid.SampledFrom([]float32{0, 0.1, -2}).Draw(t, "slope")
			matchesPortable(t, (rows-1)*row+n, 1e-6, func(dst []float32) { Map(f, Rows(dst, row), a, b, rows, n, slope) })
		})
	}
}

func TestFormulasAreAccurateOverAllOfFloat32(t *testing.T) {
	x := []float32{0, 1, -1, 9, -9, 4, -4, math.SmallestNonzeroFloat32, -math.SmallestNonzeroFloat32, math.MaxFloat32, float32(math.Inf(1)), float32(math.Inf(-1))}
	for bits := uint32(1); bits < math.MaxUint32-1<<16; bits += 40_009 {
		x = append(x, math.Float32frombits(bits))
	}
	for _, f := range []Func{Exp, Expm1, Log, Log1p, Tanh, Erf} {
		EachPath(func(name string) {
			y := make([]float32, len(x))
			Apply(f, Rows(y, 0), Rows(x, 0), 1, len(x))
			for i, got := range y {
				want := scalarFuncs[f](float64(x[i]))
				slack := 4e-7*math.Abs(want) + 2*math.SmallestNonzeroFloat32
				if f == Exp {
					slack = 3e-7*math.Abs(want) + math.SmallestNonzeroFloat32
				} else if math.Abs(want) == 1 || want == 0 {
					slack = 0
				}
				if got != float32(want) && math.IsNaN(want) != (got != got) || math.Abs(float64(got)-want) > slack && got != float32(want) {
					t.Fatalf("function %d of %v on %s is %v, not %v", f, x[i], name, got, want)
				}
			}
		})
	}
}

func TestGemmRounded(t *testing.T) {
	if !CanRound[float32]() {
		t.Skip("this processor gains nothing by bfloat16")
	}
	rounded := func(values []float32) (out []float32) {
		for _, v := range values {
			bits := math.Float32bits(v)
			out = append(out, math.Float32frombits((bits+0x7fff+bits>>16&1)&^0xffff))
		}
		return out
	}
	rapid.Check(t, func(t *rapid.T) {
		m, n, k := between(t, 1, 20), 16*between(t, 1, 6), between(t, 1, 70)
		a, b, accumulate := noise(t, m*k), spiked(t, k*n), rapid.Bool().Draw(t, "accumulate")
		want := noise(t, m*n)
		got := slices.Clone(want)
		Gemm(Rows(want, n), Rows(rounded(a), k), Rows(rounded(b), n), m, n, k, accumulate, nil)
		Multiply(new(team.Scratch), true, Rows(got, n), layouts(a, m, k)[between(t, 0, 1)], Rows(b, n), m, n, k, accumulate, nil)
		testkit.Close(t, want, got, 1e-5)
	})
}

func TestFold(t *testing.T) {
	for _, f := range []Func{Add, MulAdd, Max, Min} {
		rapid.Check(t, func(t *rapid.T) {
			rows, n := between(t, 1, 4), between(t, 1, 200)
			a, b := Rows(spiked(t, rows*(n+1)-1), n+1), Rows(noise(t, rows*n), n)
			matchesPortable(t, 2*rows-1, 1e-5, func(dst []float32) { Fold(f, Rows(dst, 2), a, b, rows, n) })
		})
	}
}

func TestTaps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		outputs, n := between(t, 1, 9), between(t, 1, 150)
		taps, row := Taps[float32]{Inputs: between(t, 1, 9), Start: []int32{0}}, n+between(t, 0, 3)
		for range outputs {
			for range between(t, 0, 4) {
				taps.Index = append(taps.Index, int32(between(t, 0, taps.Inputs-1)))
			}
			taps.Start = append(taps.Start, int32(len(taps.Index)))
		}
		taps.Weight = noise(t, len(taps.Index))
		sparse, dense := Rows(spiked(t, taps.Inputs*n), n), Rows(noise(t, outputs*n), n)
		matchesPortable(t, (outputs-1)*row+n, 1e-6, func(dst []float32) { taps.Gather(Rows(dst, row), sparse, n) })
		matchesPortable(t, (taps.Inputs-1)*row+n, 1e-6, func(dst []float32) { taps.Scatter(Rows(dst, row), dense, n) })
	})
}

func TestMaxPool(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := func(length int) ir.Span {
			lo := between(t, 0, length-1)
			return ir.Span{Lo: int32(lo), Hi: int32(between(t, lo+1, length))}
		}
		height := between(t, 1, 4)
		p := PoolRow[float32]{Width: between(t, 1, 5), Channels: between(t, 1, 90), Rows: span(height)}
		p.Image = spiked(t, height*p.Width*p.Channels)
		for i, v := range p.Image {
			p.Image[i] = float32(math.Round(float64(v)))
		}
		for range between(t, 1, 3) {
			p.Cols = append(p.Cols, span(p.Width))
		}
		matchesPortable(t, len(p.Cols)*p.Channels, 0, p.Max)
		matchesPortable(t, len(p.Cols)*p.Channels, 0, func(dst []float32) {
			places := ir.Reinterpret[int32](dst)
			p.ArgMax(places)
			for i, place := range places {
				dst[i] = float32(place)
			}
		})
	})
}

func TestTransform(t *testing.T) {
	for id, matrix := range winograd.Matrices {
		rapid.Check(t, func(t *rapid.T) {
			lines, n, points := between(t, 1, 3), 16*between(t, 1, 3), len(matrix[0])
			src := Lines[float32]{Data: noise(t, lines*points*n), Offset: (points - 1) * n, Point: -n, Line: points * n}
			matchesPortable(t, len(matrix)*(lines*n+3), 1e-6, func(dst []float32) {
				Transform(winograd.Transform(id), Lines[float32]{Data: dst, Point: lines*n + 3, Line: n}, src, lines, n)
			})
		})
	}
}

func TestTranspose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols := between(t, 1, 43), between(t, 1, 43)
		src, row := Rows(noise(t, rows*(cols+1)-1), cols+1), rows+between(t, 0, 3)
		matchesPortable(t, (cols-1)*row+rows, 0, func(dst []float32) {
			Transpose(Rows(dst, row), src, rows, cols)
			require.Equal(t, src.At(rows-1, 0).Data[0], dst[rows-1])
		})
	})
}

func TestAdam(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := between(t, 1, 70)
		f, grad := AdamFactors[float32]{0.5, 0.01, 0.9, 0.1, 0.99, 0.01, 1e-3, 0.98, 0.02}, noise(t, n)
		matchesPortable(t, 3*n+2, 1e-6, func(all []float32) {
			variance := all[2*n+2:]
			Apply(Abs, Rows(variance, 0), Rows(variance, 0), 1, n)
			f.Step(all[:n], all[n+1:], variance, grad)
		})
	})
}

func TestWrappersRefuseShortSlices(t *testing.T) {
	EachPath(func(name string) {
		short, long := Rows(make([]float32, 63), 32), Rows(make([]float32, 1024), 32)
		require.Panics(t, func() { Copy(short, long, 2, 32) }, name)
		require.Panics(t, func() { Gemm(long, long, short, 2, 32, 2, false, nil) }, name)
		require.Panics(t, func() { Transpose(short, long, 32, 8) }, name)
	})
}

// No emulator that has AVX-512 would notice an instruction from beyond a kernel's own set.
func TestKernelsKeepToTheirInstructionSets(t *testing.T) {
	source, err := os.ReadFile("kernels_amd64.s")
	require.NoError(t, err)
	allowed := regexp.MustCompile(`^((AVX|AVX2|FMA3|MMX\+|AVX512F|BMI2)(, |$))+$`)
	wide := regexp.MustCompile(`AVX512|BMI2|\bZ\d|\b[XY](1[6-9]|[23]\d)\b|\bK[0-7]\b`)
	kernels := strings.Split(string(source), "// func ")[1:]
	require.NotEmpty(t, kernels)
	for _, kernel := range kernels {
		name, _, _ := strings.Cut(kernel, "(")
		requires := regexp.MustCompile(`Requires: (.*)`).FindStringSubmatch(kernel)[1]
		if strings.HasSuffix(name, "BFloat16") {
			requires = strings.Replace(requires, "AVX512BW", "AVX512F", 1)
		}
		require.Regexp(t, allowed, requires, name)
		if strings.HasSuffix(name, "AVX2") {
			require.NotRegexp(t, wide, kernel, name)
		}
	}
}

func TestAddProducts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, n, terms := between(t, 1, 4), between(t, 1, 150), make([]Term, between(t, 0, 5))
		for i := range terms {
			terms[i] = Term{between(t, 0, 9), between(t, 0, 9)}
		}
		a, b, row := Rows(noise(t, rows*n+9), n), Rows(noise(t, n+9), 0), n+between(t, 0, 3)
		matchesPortable(t, (rows-1)*row+n, 1e-6, func(dst []float32) { AddProducts(Rows(dst, row), a, b, terms, rows, n) })
	})
}
