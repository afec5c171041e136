package main

import (
	"fmt"
	"image"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/image/draw"
	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow"
)

// Classifiers that were trained on ImageNet take each colour less this mean, and over this deviation.
var (
	mean      = [3]float32{0.485, 0.456, 0.406}
	deviation = [3]float32{0.229, 0.224, 0.225}
)

type picture struct {
	path  string
	class int
}

// pictures is a folder with a subfolder for each class.
type pictures struct {
	classes []string
	all     []picture
	side    int
}

func listPictures(folder string, side int) (*pictures, error) {
	subfolders, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	p := &pictures{side: side}
	for _, class := range subfolders {
		files, _ := os.ReadDir(filepath.Join(folder, class.Name())) // What is no folder has no files.
		files = slices.DeleteFunc(files, func(file os.DirEntry) bool {
			name := strings.ToLower(file.Name())
			return name[0] == '.' || !slices.Contains([]string{".png", ".jpg", ".jpeg"}, filepath.Ext(name))
		})
		for _, file := range files {
			p.all = append(p.all, picture{filepath.Join(folder, class.Name(), file.Name()), len(p.classes)})
		}
		if len(files) > 0 {
			p.classes = append(p.classes, class.Name())
		}
	}
	if len(p.classes) < 2 {
		return nil, fmt.Errorf("%s needs two or more subfolders of pictures, but has %q", folder, p.classes)
	}
	return p, nil
}

// shuffled gives all the pictures in a random order, in batches.
func (p *pictures) shuffled(random *rand.Rand, size int) iter.Seq[[]picture] {
	random.Shuffle(len(p.all), func(i, j int) { p.all[i], p.all[j] = p.all[j], p.all[i] })
	return slices.Chunk(p.all, size)
}

// read gives a batch as NCHW images, and their classes.
func (p *pictures) read(batch []picture) (images, classes *tensor.Dense, err error) {
	var pixels []float32
	var labels []int64
	resized := image.NewRGBA(image.Rect(0, 0, p.side, p.side))
	for _, picture := range batch {
		frame, err := flow.ReadFrame(picture.path)
		if err != nil {
			return nil, nil, err
		}
		whole := frame.Image()
		draw.BiLinear.Scale(resized, resized.Bounds(), whole, whole.Bounds(), draw.Src, nil)
		for colour := range 3 {
			for i := colour; i < len(resized.Pix); i += 4 {
				pixels = append(pixels, (float32(resized.Pix[i])/255-mean[colour])/deviation[colour])
			}
		}
		labels = append(labels, int64(picture.class))
	}
	images = tensor.New(tensor.WithShape(len(batch), 3, p.side, p.side), tensor.WithBacking(pixels))
	return images, tensor.New(tensor.WithShape(len(batch)), tensor.WithBacking(labels)), nil
}
