package flow

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"strings"

	"github.com/bep/imagemeta"
	"github.com/hhrutter/tiff"
	"golang.org/x/image/bmp"
	"golang.org/x/image/webp"

	"github.com/eddy/eddy/examples/flownet/internal/progressive"
	"github.com/eddy/eddy/internal/memory"
)

var errNoImage = errors.New("not a PNG, JPEG, TIFF, BMP, WebP, GIF or binary PPM or PGM image")

// codec is a library's decoder for one image format.
type codec struct {
	magic        string // how its files start
	decodeConfig func(io.Reader) (image.Config, error)
	decode       func(io.Reader) (image.Image, error)
	exif         imagemeta.ImageFormat // zero if the format has no EXIF tags
	trailer      string                // how its files end, if they all end alike
}

var (
	pngCodec = codec{pngMagic, png.DecodeConfig, png.Decode, imagemeta.PNG, "IEND\xae\x42\x60\x82"}
	// These are called directly, because image.Decode would use whichever decoder a program registered first.
	codecs = []codec{
		pngCodec,
		{"\xff\xd8", jpeg.DecodeConfig, jpeg.Decode, imagemeta.JPEG, "\xff\xd9"},
		{"II*\x00", tiff.DecodeConfig, tiff.Decode, imagemeta.TIFF, ""},
		{"MM\x00*", tiff.DecodeConfig, tiff.Decode, imagemeta.TIFF, ""},
		{"RIFF", webp.DecodeConfig, webp.Decode, imagemeta.WebP, ""},
		{"BM", bmp.DecodeConfig, bmp.Decode, 0, ""},
		{"GIF8", gif.DecodeConfig, gif.Decode, 0, ";"},
	}
)

// sniffSize reaches to the end of the name of a WebP file's second chunk.
const sniffSize = 34

// decodePicture decodes an image file of any format, and turns it upright.
func decodePicture(data []byte) (picture, error) {
	switch start := string(data[:min(len(data), sniffSize)]); {
	case strings.HasPrefix(start, "P5"), strings.HasPrefix(start, "P6"):
		return decodeNetpbm(data)
	case strings.HasPrefix(start, "II+\x00"), strings.HasPrefix(start, "MM\x00+"):
		return picture{}, errors.New("BigTIFF is not supported: save the frame as an ordinary TIFF")
	case strings.HasPrefix(start, "RIFF") && strings.HasSuffix(start, "ANIM"):
		return picture{}, errors.New("this WebP file is an animation: save each frame as a file of its own")
	}
	for _, c := range codecs {
		if bytes.HasPrefix(data, []byte(c.magic)) {
			return c.decodePicture(data)
		}
	}
	return picture{}, errNoImage
}

func (c codec) decodePicture(data []byte) (picture, error) {
	const separatePlanes = 2
	tags := readTags(data, c.exif)
	if c.exif == imagemeta.TIFF && tags.samplesPerPixel > 1 && tags.planarConfiguration == separatePlanes {
		return picture{}, errors.New("a TIFF with a plane for each colour is not supported: save it with the colours interleaved")
	}
	img, err := c.decodeImage(data)
	if err != nil {
		return picture{}, err
	}
	switch c.exif {
	case imagemeta.WebP:
		expandVideoRange(img)
	case imagemeta.TIFF:
		if img, err = interpretTIFF(img, tags); err != nil {
			return picture{}, err
		}
	}
	p := pictureOf(img)
	p.Frame = p.upright(tags.orientation)
	return p, nil
}

// interpretTIFF deals with the layouts that the decoder would misread without an error.
func interpretTIFF(img image.Image, t tags) (image.Image, error) {
	const associatedAlpha = 1
	isGrey := img.ColorModel() == color.GrayModel || img.ColorModel() == color.Gray16Model
	switch {
	case t.samplesPerPixel == 2, t.samplesPerPixel > 1 && isGrey:
		return nil, errors.New("a grey or palette TIFF with alpha or other extra channels is not supported: save it without them, or as RGBA")
	case t.samplesPerPixel != 4 || t.extraSamples == associatedAlpha:
		return img, nil
	}
	// OpenCV does not say what its fourth channel is. It is alpha, by which the colours have not been multiplied.
	switch img := img.(type) {
	case *image.RGBA:
		return (*image.NRGBA)(img), nil
	case *image.RGBA64:
		return (*image.NRGBA64)(img), nil
	}
	return img, nil
}

const (
	// maxPixelsPerByte is what the densest PNG or JPEG file reaches: a 1-bit PNG, deflated 1,032 times.
	maxPixelsPerByte = 8 * 1032
	// decodingBytesPerPixel covers the widest decoded pixel, and a frame's three floats.
	decodingBytesPerPixel = 8 + 12
)

// decodeImage checks the size in the header first, because decoders allocate whatever it promises.
func (c codec) decodeImage(data []byte) (image.Image, error) {
	config, err := c.decodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if err := checkSize(config.Width, config.Height); err != nil {
		return nil, err
	}
	pixels := config.Width * config.Height
	if c.trailer != "" && pixels > len(data)*maxPixelsPerByte {
		return nil, errCutOff
	}
	if err := memory.Check(pixels * decodingBytesPerPixel); err != nil {
		return nil, err
	}
	if c.exif == imagemeta.JPEG {
		if data, err = progressive.WithoutRestarts(data); err != nil {
			return nil, err
		}
	}
	source := bytes.NewReader(data)
	img, err := c.decode(source)
	if err != nil && source.Len() == 0 && !bytes.HasSuffix(data, []byte(c.trailer)) {
		return nil, errCutOff // The decoders report this in many different ways.
	}
	return img, err
}
