package main

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/eddy/eddy/examples/flownet/models"
)

// settings is the flags that a run stores, under the same names.
type settings struct {
	Model   string  `json:"model" placeholder:"NAME" help:"One of ${models} (default: the first, or that of --weights)."`
	Weights string  `json:"weights" placeholder:"FILE" help:"Fine-tune these weights; \"shipped\" means the built-in ones."`
	Data    string  `json:"data" placeholder:"PATH" help:"A FlyingChairs, Sintel, KITTI or Middlebury folder, or a file list (default: generated pairs)."`
	Steps   uint32  `json:"steps" placeholder:"N" help:"The number of updates (default: the model's own)."`
	Batch   uint16  `json:"batch" placeholder:"N" help:"Pairs for each update, over all ranks (default: the model's own, and at least one a rank)."`
	Crop    size    `json:"crop" placeholder:"WxH" help:"The size of training pairs; one number means a square (default: the model's own)."`
	Rate    float64 `json:"rate" placeholder:"X" help:"The peak learning rate (default: the model's own, or a tenth of that with --weights)."`
	Seed    uint64  `json:"seed" default:"1" help:"Fixes the first weights and the pairs."`
	Augment bool    `json:"augment" default:"true" negatable:"" help:"Vary the geometry and colours of a data set's pairs (default), or only crop them."`

	Validation      string `json:"validation" placeholder:"PATH" help:"A data set to validate on (default: what --data holds out, or else generated pairs)."`
	ValidationPairs uint16 `json:"validation-pairs" placeholder:"N" help:"The most pairs to validate on (default: 32, or 8 generated ones)."`
	ValidateEvery   uint32 `json:"validate-every" placeholder:"N" help:"Steps between validations (default: a tenth of the run, from 200 to 5000)."`
	LogEvery        uint32 `json:"log-every" default:"10" placeholder:"N" help:"Steps between records in the log (default: 10)."`
	SaveEvery       uint32 `json:"save-every" placeholder:"N" help:"Steps between checkpoints (default: 10 seconds' worth, or more for large models)."`
	iterated
	hardware

	Fingerprint string `json:"fingerprint" kong:"-"`           // of the data sets' pairs
	StoredMean  bool   `json:"stored-mean,omitempty" kong:"-"` // the run's checkpoints hold the mean of the model's input
}

// adjustable lists the settings that a resumed run may change.
var adjustable = []string{"device", "strict", "save-every"}

// makePathsAbsolute lets a run be resumed from any working directory.
func (s *settings) makePathsAbsolute() (err error) {
	paths := []*string{&s.Data, &s.Validation}
	if s.Weights != shippedWeights {
		paths = append(paths, &s.Weights)
	}
	for _, path := range paths {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	return nil
}

// fillDefaults sets what the flags left open, from the model's own settings.
func (s *settings) fillDefaults(m models.Model) error {
	if s.Rate < 0 || math.IsNaN(s.Rate) || math.IsInf(s.Rate, 0) {
		return fmt.Errorf("--rate must be a positive number, but is %v", s.Rate)
	}
	if s.Weights != "" {
		m.Optimiser.Rate /= 10
	}
	s.Model = m.Name
	s.Rate = cmp.Or(s.Rate, m.Optimiser.Rate)
	s.Crop = cmp.Or(s.Crop, size{m.Side, m.Side})
	s.Steps = cmp.Or(s.Steps, uint32(m.Steps))
	s.Batch = cmp.Or(s.Batch, uint16(min(max(m.Batch, s.world.Size()), math.MaxUint16)))
	s.ValidateEvery = cmp.Or(s.ValidateEvery, min(max(s.Steps/10, 200), 5000))
	return nil
}

// byFlag returns each setting as JSON, under its flag's name.
func (s settings) byFlag() (values map[string]json.RawMessage, err error) {
	text, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return values, json.Unmarshal(text, &values)
}

// reconcile applies the flags that were given with --resume to a run's stored settings. It refuses those that contradict the run.
func (s *settings) reconcile(given settings, flags []string) error {
	old, errOld := s.byFlag()
	changed, errChanged := given.byFlag()
	if err := cmp.Or(errOld, errChanged); err != nil {
		return err
	}
	for _, flag := range flags {
		if bytes.Equal(old[flag], changed[flag]) {
			continue
		}
		if !slices.Contains(adjustable, flag) {
			return fmt.Errorf("--%s %s contradicts the run, which has %s; to go on with other settings, start a new run from its --weights", flag, changed[flag], old[flag])
		}
		if err := json.Unmarshal(fmt.Appendf(nil, "{%q: %s}", flag, changed[flag]), s); err != nil {
			return err
		}
	}
	return nil
}

// size is a width and a height, written 320x240.
type size struct{ width, height int }

var _ encoding.TextMarshaler = size{}

const maxCropSide = 8192

func (s size) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%dx%d", s.width, s.height), nil }

func (s *size) UnmarshalText(text []byte) error {
	width, height, hasHeight := strings.Cut(strings.NewReplacer("X", "x", "×", "x").Replace(string(text)), "x")
	if !hasHeight {
		height = width
	}
	s.width, _ = strconv.Atoi(width)
	s.height, _ = strconv.Atoi(height)
	if min(s.width, s.height) < 1 || max(s.width, s.height) > maxCropSide {
		return errors.New("a size is 320x240 or 256, with sides from 1 to 8192")
	}
	return nil
}
