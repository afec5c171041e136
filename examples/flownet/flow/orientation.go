package flow

import (
	"bytes"

	"github.com/bep/imagemeta"
)

// tags holds the EXIF and TIFF tags that say how an image's pixels are laid out. One that is absent is 0.
type tags struct{ orientation, samplesPerPixel, planarConfiguration, extraSamples int }

// readTags ignores metadata that is damaged, as viewers do.
func readTags(data []byte, format imagemeta.ImageFormat) tags {
	if format == 0 {
		return tags{}
	}
	// Some programs start a WebP file's EXIF chunk with JPEG's prefix. What follows that is laid out as a TIFF file.
	if format == imagemeta.WebP {
		if _, chunk, found := bytes.Cut(data, []byte("\x00\x00Exif\x00\x00")); found {
			data, format = chunk, imagemeta.TIFF
		}
	}
	var t tags
	wanted := map[string]*int{
		"Orientation": &t.orientation, "SamplesPerPixel": &t.samplesPerPixel,
		"PlanarConfiguration": &t.planarConfiguration, "ExtraSamples": &t.extraSamples,
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: bytes.NewReader(data), ImageFormat: format, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Namespace == "IFD0" && wanted[tag.Tag] != nil },
		HandleTag: func(tag imagemeta.TagInfo) error {
			switch value := tag.Value.(type) {
			case uint16:
				*wanted[tag.Tag] = int(value)
			case uint32:
				*wanted[tag.Tag] = int(value)
			}
			return nil
		},
	})
	return t
}

// orientations says what a viewer does for each EXIF orientation: it mirrors the stored pixels, and then transposes them.
var orientations = map[int]struct{ mirrorX, mirrorY, transpose bool }{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transpose: true},
	6: {mirrorY: true, transpose: true},
	7: {mirrorX: true, mirrorY: true, transpose: true},
	8: {mirrorX: true, transpose: true},
}

// upright applies an EXIF orientation. It works on the frame because imaging libraries rotate in 8 bits.
func (f Frame) upright(orientation int) Frame {
	o, ok := orientations[orientation]
	if !ok {
		return f
	}
	// The stored pixel (x, y) goes to origin + x*stepX + y*stepY.
	shown := NewFrame(f.Width, f.Height)
	origin, stepX, stepY := 0, 1, f.Width
	if o.transpose {
		shown.Width, shown.Height = f.Height, f.Width
		stepX, stepY = f.Height, 1
	}
	if o.mirrorX {
		origin += (f.Width - 1) * stepX
		stepX = -stepX
	}
	if o.mirrorY {
		origin += (f.Height - 1) * stepY
		stepY = -stepY
	}
	for c := range 3 {
		from, to := f.plane(c), shown.plane(c)
		for y := range f.Height {
			for x, value := range from[y*f.Width:][:f.Width] {
				to[origin+x*stepX+y*stepY] = value
			}
		}
	}
	return shown
}
