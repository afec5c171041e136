package report

import (
	"bytes"
	"html/template"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/eddy/eddy/internal/intmath"
)

// Chart draws curves over the steps of a run.
type Chart struct {
	Title  string
	Curves []Curve
}

// Curve has a value for each of its steps. Its name is shown if the chart has several curves.
type Curve struct {
	Name          string
	Steps, Values []float64
}

const (
	maxPoints               = 400
	maxMarkers              = 40
	chartWidth, chartHeight = 400, 220
)

var palette = []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}}

// points returns the curve's points. If there are too many to see, it averages groups of neighbours.
func (c Curve) points() (points plotter.XYs) {
	count := min(len(c.Steps), len(c.Values))
	groupSize := intmath.CeilDiv(count, maxPoints)
	for from := 0; from < count; from += groupSize {
		var mean plotter.XY
		to := min(from+groupSize, count)
		for i := from; i < to; i++ {
			mean.X += c.Steps[i] / float64(to-from)
			mean.Y += c.Values[i] / float64(to-from)
		}
		points = append(points, mean)
	}
	return points
}

func (c Chart) svg() (template.URL, error) {
	p := plot.New()
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	grid.Horizontal.Color = color.Gray{Y: 225}
	p.Add(grid)
	p.X.Label.Text = "step"
	p.Legend.Top = true
	p.Legend.Padding = 5
	for _, style := range []*draw.TextStyle{&p.X.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Font.Variant = "Sans"
		style.Font.Size = 10
	}
	for i, curve := range c.Curves {
		line, markers, err := plotter.NewLinePoints(curve.points())
		if err != nil {
			return "", err
		}
		line.Color = palette[i%len(palette)]
		line.Width = 1.25
		if i > 0 && i == len(c.Curves)-1 { // The last curve is dashed, so that an equal one shows through.
			line.Dashes = []vg.Length{4, 3}
		}
		markers.GlyphStyle = draw.GlyphStyle{Color: line.Color, Radius: vg.Points(2), Shape: draw.CircleGlyph{}}
		p.Add(line)
		if len(line.XYs) <= maxMarkers {
			p.Add(markers)
		}
		if len(c.Curves) > 1 {
			p.Legend.Add(curve.Name+"  ", line)
		}
	}
	p.X.Min = 0
	p.Y.Min = min(p.Y.Min, 0)
	p.Y.Max += math.Abs(p.Y.Max) / 20
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(roundTicks), plot.TickerFunc(roundTicks)
	canvas := vgsvg.New(chartWidth, chartHeight)
	p.Draw(draw.Crop(draw.New(canvas), 0, -8, 0, -4))
	var text bytes.Buffer
	_, err := canvas.WriteTo(&text)
	anyFont := bytes.ReplaceAll(text.Bytes(), []byte("Liberation Sans;"), []byte("Liberation Sans,Arial,sans-serif;"))
	return dataURL("image/svg+xml", anyFont), err
}

// roundTicks marks about six multiples of 1, 2 or 5 times a power of ten.
func roundTicks(from, to float64) (ticks []plot.Tick) {
	unit := math.Pow(10, math.Floor(math.Log10((to-from)/8)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (to-from)/unit > 8 {
			unit *= factor
		}
	}
	for i := math.Ceil(from / unit); i*unit <= to; i++ {
		ticks = append(ticks, plot.Tick{Value: i * unit, Label: strconv.FormatFloat(i*unit, 'g', 8, 64)})
	}
	return ticks
}
