package pytorch_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/eddy/eddy/pytorch"
	"github.com/eddy/eddy/safetensors"
)

// benchmarks/peer/make_checkpoints.py writes the files in testdata.
func readFile(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return data
}

func TestEachFormatGivesPyTorchsTensors(t *testing.T) {
	want, err := safetensors.Read("testdata/want.safetensors")
	require.NoError(t, err)
	for _, name := range []string{"zip.pth", "legacy.pth", "zip-protocol5.pth", "legacy-protocol5.pth"} {
		got, err := pytorch.Read(filepath.Join("testdata", name))
		require.NoError(t, err)
		require.Equal(t, want.Tensors, got.Tensors, name)
	}
}

// archive is a file in the zip format with a pickle, and with a storage "0" of the float32 values 1 and 2.
func archive(t testing.TB, pickle string) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for name, content := range map[string]string{"a/data.pkl": "\x80\x02" + pickle, "a/data/0": "\x00\x00\x80\x3f\x00\x00\x00\x40"} {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = member.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return data.Bytes()
}

// vector is the pickle of a vector in storage "0", from the pickles of three integers.
func vector(offset, length, stride string) string {
	return "ctorch._utils\n_rebuild_tensor_v2\n((U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x02tQ" + offset + length + "\x85" + stride + "\x85tR"
}

func TestPython2sOrderedDictIsRead(t *testing.T) {
	file, err := pytorch.Parse(archive(t, "ccollections\nOrderedDict\n]](U\x01w"+vector("K\x00", "K\x02", "K\x01")+"ea\x85R."))
	require.NoError(t, err)
	require.Equal(t, []float64{1, 2}, file.Tensors["w"].Values())
}

func TestMalformedFilesAreErrors(t *testing.T) {
	const huge = "J\xff\xff\xff\x7f"
	damaged := archive(t, vector("K\x00", "K\x02", "K\x01")+".")
	damaged[bytes.Index(damaged, []byte("\x80\x3f"))]++
	for _, c := range []struct {
		want string
		data []byte
	}{
		{"not a file that torch.save wrote", nil},
		{"not a file that torch.save wrote", readFile(t, "want.safetensors")},
		{"save its state_dict()", readFile(t, "model.pth")},
		{`"w" is no dense tensor`, readFile(t, "sparse.pth")},
		{"ComplexFloatStorage", readFile(t, "complex.pth")},
		{"checksum", damaged},
		{"cut short", archive(t, "\x8e\xff\xff\xff\xff\xff\xff\x00\x00.")},
		{"damaged", archive(t, "(K\x01d.")},
		{"contain themselves", archive(t, "]q\x00h\x00a.")},
		{"times as much data", archive(t, "]"+strings.Repeat("2\x86", 60)+".")},
		{"times as much data", archive(t, vector("K\x00", huge, "K\x00")+".")},
		{"past the end", archive(t, vector("K\x01", "K\x02", "K\x01")+".")},
		{"past the end", archive(t, vector("K\x00", huge, "\x8a\x08\x00\x00\x00\x00\x00\x00\x00\x40")+".")},
		{"incomplete", archive(t, vector("K\x01", "K\x02", "J\xff\xff\xff\xff")+".")},
	} {
		_, err := pytorch.Parse(c.data)
		require.ErrorContains(t, err, c.want)
	}
}

func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	for _, name := range []string{"zip.pth", "legacy.pth"} {
		data := readFile(t, name)
		for end := len(data) - 1; end > 0; end -= 23 {
			_, err := pytorch.Parse(data[:end])
			require.Error(t, err, "%s at %d", name, end)
		}
	}
}

// FuzzParse also tries its input as the pickle of an archive, whose checksums would stop most changes.
func FuzzParse(f *testing.F) {
	f.Add(readFile(f, "zip.pth"))
	f.Add(readFile(f, "legacy.pth"))
	f.Add(readFile(f, "legacy-protocol5.pth"))
	f.Add([]byte("}U\x01w" + vector("K\x00", "K\x02", "K\x01") + "s."))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, data := range [][]byte{data, archive(t, string(data))} {
			if file, err := pytorch.Parse(data); err == nil {
				require.NoError(t, file.Check())
			}
		}
	})
}
