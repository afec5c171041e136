// Package pytorch reads the tensors in a file that torch.save wrote, such as a .pth or a .pt, in
// the zip format of PyTorch 1.6 and later, or in the one before it.
//
// Such a file is a Python pickle, which may name any function to be called. None is ever called: the reader knows
// how PyTorch describes a tensor, and passes over all other objects.
package pytorch

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/eddy/eddy/internal/memory"
	"github.com/eddy/eddy/ir"
	"github.com/eddy/eddy/safetensors"
)

// The starts of the two formats. The older one pickles a number first, in any protocol from 2 on.
const (
	zipMagic    = "PK\x03\x04"
	legacyMagic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"
)

// HeaderSize is the number of bytes that [Recognises] needs.
const HeaderSize = 32

// Recognises reports whether the first bytes of a file are those of either format.
func Recognises(header []byte) bool {
	return bytes.HasPrefix(header, []byte(zipMagic)) || bytes.Contains(header[:min(len(header), HeaderSize)], []byte(legacyMagic))
}

// Read reads a whole file. A tensor's name is the keys and indices that lead to it, joined by dots: "conv1.weight" in
// a state_dict, and "model.conv1.weight" in {"model": state_dict, "epoch": 3}. Element types that eddy
// lacks are widened, as in [safetensors.Read]. Tensors that share their memory in PyTorch may share it here too.
func Read(path string) (safetensors.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return safetensors.File{}, err
	}
	file, err := Parse(data)
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// Parse is [Read] for a file that is in memory.
func Parse(data []byte) (safetensors.File, error) {
	if !Recognises(data) {
		return safetensors.File{}, errors.New("it is not a file that torch.save wrote")
	}
	r := &reader{storages: map[string]*storage{}, views: map[view]ir.Tensor{}, tensors: map[string]ir.Tensor{}, budget: maxGrowth*len(data) + minBudget}
	parse := r.parseLegacy
	if bytes.HasPrefix(data, []byte(zipMagic)) {
		parse = r.parseZip
	}
	root, err := parse(data)
	if err == nil {
		err = r.collect("", root, 0)
	}
	if err != nil {
		return safetensors.File{}, err
	}
	if len(r.tensors) == 0 {
		return safetensors.File{}, errors.New("it holds no tensors in dictionaries or lists; if it is a whole model, save its state_dict()")
	}
	return safetensors.File{Tensors: r.tensors}, nil
}

// A small file can describe much data, by compression, by repeated references or by strides of 0.
// Reading stops when it would take more bytes than maxGrowth times the file's size, plus minBudget.
const maxGrowth, minBudget = 16, 1 << 24

// reader holds what has been read of one file.
type reader struct {
	storages map[string]*storage
	views    map[view]ir.Tensor // so that tied weights are read once
	tensors  map[string]ir.Tensor
	budget   int // the bytes that reading may still take
}

func (r *reader) spend(bytes int) error {
	if bytes < 0 || bytes > r.budget {
		return fmt.Errorf("it describes over %d times as much data as it holds", maxGrowth)
	}
	r.budget -= bytes
	return nil
}

// parseZip reads an archive with one folder, which holds the pickle in data.pkl and each storage in data/KEY.
func (r *reader) parseZip(data []byte) (root any, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("it is cut short or damaged: %w", err)
	}
	members := map[string]*zip.File{}
	for _, f := range archive.File {
		_, name, _ := strings.Cut(f.Name, "/")
		members[name] = f
	}
	if members["constants.pkl"] != nil {
		return nil, errors.New("it is a TorchScript program; save the model's state_dict()")
	}
	if members["byteorder"] != nil {
		if order, err := r.readMember(members, "byteorder"); err != nil || string(order) != "little" {
			return nil, cmp.Or(err, errBigEndian)
		}
	}
	pickled, err := r.readMember(members, "data.pkl")
	if err != nil {
		return nil, err
	}
	if root, _, err = r.unpickle(pickled); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(r.storages)) {
		if r.storages[key].data, err = r.readMember(members, "data/"+key); err != nil {
			return nil, err
		}
	}
	return root, nil
}

var errBigEndian = errors.New("it was not written on a little-endian machine")

func (r *reader) readMember(members map[string]*zip.File, name string) ([]byte, error) {
	member := members[name]
	if member == nil {
		return nil, fmt.Errorf("the archive has no %.80q, so torch.save did not write it", name)
	}
	if err := r.spend(int(member.UncompressedSize64)); err != nil {
		return nil, err
	}
	content, err := memory.Alloc(int(member.UncompressedSize64))
	if err != nil {
		return nil, err
	}
	opened, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%.80q: %w", name, err)
	}
	defer func() { _ = opened.Close() }()
	if _, err = io.ReadFull(opened, content); err == nil {
		_, err = io.Copy(io.Discard, opened) // The checksum is compared at the member's end.
	}
	if err != nil {
		return nil, fmt.Errorf("%.80q is damaged: %w", name, err)
	}
	return content, nil
}

// parseLegacy reads five pickles: a magic number, a version, the machine's description, the object, and the keys of
// the storages. Each storage follows in that order, after the number of its elements.
func (r *reader) parseLegacy(data []byte) (root any, err error) {
	var objects [5]any
	for i := range objects {
		if objects[i], data, err = r.unpickle(data); err != nil {
			return nil, err
		}
	}
	machine, isDict := objects[2].(*types.Dict)
	keys, isList := objects[4].(*types.List)
	if !isDict || !isList {
		return nil, errors.New("its header is damaged")
	}
	if isLittleEndian, _ := machine.Get("little_endian"); isLittleEndian != true {
		return nil, errBigEndian
	}
	for _, key := range *keys {
		name, _ := key.(string)
		s := r.storages[name]
		if s == nil {
			return nil, fmt.Errorf("it lists a storage %.80q that no tensor has", name)
		}
		if len(data) < 8 || binary.LittleEndian.Uint64(data) > uint64((len(data)-8)/s.element.size) {
			return nil, fmt.Errorf("it is cut short in storage %.80q", name)
		}
		end := 8 + int(binary.LittleEndian.Uint64(data))*s.element.size
		s.data = data[8:end]
		data = data[end:]
	}
	return objects[3], nil
}
