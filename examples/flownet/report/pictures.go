package report

import (
	"bytes"
	"fmt"
	"html/template"
	"image"
	"image/jpeg"
	"image/png"
	"math"

	"golang.org/x/image/draw"

	"github.com/eddy/eddy/examples/flownet/flow"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	"github.com/eddy/eddy/examples/flownet/internal/output"
	"github.com/eddy/eddy/internal/atomicfile"
)

const maxSide = 640 // of a picture

// Pair is the pictures of one prediction.
type Pair struct {
	Name, Note                              string
	Frame1, Frame2, Predicted, Truth, Error image.Image
	Longest                                 float32 // the motion, in pixels, that has full colour
}

// Draw makes the pictures of a prediction, at most 640 pixels a side.
func Draw(name string, e dataset.Example, predicted flow.Field) Pair {
	longest := max(e.Truth.MaxLength(), 1)
	return Pair{
		Name: name, Longest: longest, Note: fmt.Sprintf("%d×%d", e.Truth.Width, e.Truth.Height),
		Frame1: shrunk(e.Frame1.Image(), draw.BiLinear), Frame2: shrunk(e.Frame2.Image(), draw.BiLinear),
		// Blending would make up colours, and darken sparse truth.
		Predicted: shrunk(predicted.Picture(longest), draw.NearestNeighbor), Truth: shrunk(e.Truth.Picture(longest), draw.NearestNeighbor),
		Error: shrunk(flow.ErrorPicture(predicted, e.Truth), draw.NearestNeighbor),
	}
}

func shrunk(picture image.Image, scaler draw.Scaler) image.Image {
	size := picture.Bounds().Size()
	longer := max(size.X, size.Y)
	if longer <= maxSide {
		return picture
	}
	small := image.NewRGBA(image.Rect(0, 0, max(size.X*maxSide/longer, 1), max(size.Y*maxSide/longer, 1)))
	scaler.Scale(small, small.Rect, picture, picture.Bounds(), draw.Src, nil)
	return small
}

func isWide(picture image.Image) bool { return picture.Bounds().Dx() > 2*picture.Bounds().Dy() }

// WriteSheet writes a PNG file with a row for each pair: its first frame, the predicted flow and the true flow.
func WriteSheet(path string, pairs []Pair) error {
	const gap = 4
	var cell image.Point
	for _, p := range pairs {
		cell = image.Pt(max(cell.X, p.Frame1.Bounds().Dx()+gap), max(cell.Y, p.Frame1.Bounds().Dy()+gap))
	}
	sheet := image.NewRGBA(image.Rect(0, 0, 3*cell.X-gap, len(pairs)*cell.Y-gap))
	draw.Draw(sheet, sheet.Rect, image.Black, image.Point{}, draw.Src)
	for row, p := range pairs {
		for column, picture := range []image.Image{p.Frame1, p.Predicted, p.Truth} {
			draw.Draw(sheet, picture.Bounds().Add(image.Pt(column*cell.X, row*cell.Y)), picture, image.Point{}, draw.Src)
		}
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, sheet); err != nil {
		return err
	}
	return atomicfile.WriteFile(path, output.MarkPNG(encoded.Bytes()))
}

func asPNG(picture image.Image) (template.URL, error) {
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return dataURL("image/png", encoded.Bytes()), err
}

func asJPEG(picture image.Image) (template.URL, error) {
	var encoded bytes.Buffer
	err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 90})
	return dataURL("image/jpeg", encoded.Bytes()), err
}

// wheel draws the legend for the colours of flow.
func wheel() image.Image {
	const radius, side = 32, 2*32 + 1
	f := flow.NewField(side, side)
	for i := range side * side {
		f.Set(i, float32(i%side-radius), float32(i/side-radius))
	}
	return f.Picture(radius + 2)
}

type band struct {
	Label  string
	Colour template.CSS
}

// errorBands is the legend for the colours of errors.
func errorBands() (bands []band) {
	for i, b := range flow.ErrorColours {
		label := fmt.Sprint("≤ ", b.UpTo)
		if math.IsInf(b.UpTo, 1) {
			label = fmt.Sprint("> ", flow.ErrorColours[i-1].UpTo)
		}
		bands = append(bands, band{label, template.CSS(fmt.Sprintf("rgb(%d,%d,%d)", b.R, b.G, b.B))})
	}
	return append(bands, band{"no truth", "black"})
}
