package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/examples/flownet/flow/augment"
	"github.com/eddy/eddy/examples/flownet/flow/dataset"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/train"
)

// runData is the pairs that a run trains and validates on.
type runData struct {
	pairs       []dataset.Pair // if there are none, the run trains on generated pairs
	validation  []testPair
	fingerprint string // of their paths, so that a resumed run notices a changed data set
}

func (s settings) findData() (data runData, err error) {
	var all, heldOut []dataset.Pair
	if s.Data != "" {
		if all, err = dataset.Find(s.Data); err != nil {
			return data, err
		}
		data.pairs, heldOut = dataset.Split(all)
	}
	if s.Validation != "" {
		if heldOut, err = dataset.Find(s.Validation); err != nil {
			return data, err
		}
		data.pairs = slices.DeleteFunc(all, func(p dataset.Pair) bool { return p.Reserved })
		if slices.ContainsFunc(heldOut, func(p dataset.Pair) bool { return p.Reserved }) {
			_, heldOut = dataset.Split(heldOut)
		}
	}
	if s.Data != "" && len(data.pairs) == 0 {
		return data, fmt.Errorf("%s has only pairs for validation", s.Data)
	}
	if len(heldOut) > 0 {
		data.validation = testPairsOf(evenlySpaced(heldOut, int(cmp.Or(s.ValidationPairs, 32))))
	} else {
		data.validation = generatedTestPairs(int(cmp.Or(s.ValidationPairs, 8)))
	}
	hash := sha256.New()
	for role, pairs := range [][]dataset.Pair{data.pairs, heldOut} {
		for _, p := range pairs {
			_, _ = fmt.Fprintln(hash, role, p.Frame1, p.Frame2, p.Truth)
		}
	}
	data.fingerprint = fmt.Sprintf("%x", hash.Sum(nil)[:8])
	return data, nil
}

func (s settings) job(p *models.Predictor, data runData) train.Job {
	truth := p.Graph.Input("truth", tensor.Float32, 1, 2, p.Model.Side, p.Model.Side)
	valid := p.Graph.Input("valid", tensor.Float32, 1, 1, p.Model.Side, p.Model.Side)
	optimiser := p.Model.Optimiser
	optimiser.Rate = s.Rate
	optimiser.Schedule = p.Model.Schedule(int(s.Steps))
	return train.Job{
		Loss: p.Network.Loss(p.Frame1, p.Frame2, truth, valid), Optimiser: optimiser,
		Inputs: []*graph.Node{p.Frame1, p.Frame2, truth, valid}, Data: s.source(data.pairs),
		Steps: int(s.Steps), Batch: int(s.Batch), LogEvery: int(s.LogEvery), SaveEvery: int(s.SaveEvery), Machine: s.options(),
		Validation: train.Validation{
			Items: len(data.validation), Every: int(s.ValidateEvery), Metrics: metricNames,
			Score: func(ctx context.Context, item int) ([]float64, error) {
				result, err := data.validation[item].score(ctx, p)
				return metricValues(result.Metrics), err
			},
		},
	}
}

func (s settings) source(pairs []dataset.Pair) train.Source {
	if len(pairs) == 0 {
		generator := sync.OnceValue(func() *synth.Generator { return synth.New(s.Seed) })
		return func(index int) ([]tensor.Tensor, error) {
			var e dataset.Example
			e.Frame1, e.Frame2, e.Truth = generator().Pair(uint64(index), s.Crop.width, s.Crop.height)
			return tensorsOf(e), nil
		}
	}
	vary := augment.Crop
	if s.Augment {
		vary = augment.Random
	}
	return train.Shuffled(s.Seed, len(pairs), func(item int, random *rand.Rand) ([]tensor.Tensor, error) {
		e, err := pairs[item].Read()
		if err != nil {
			return nil, err
		}
		return tensorsOf(vary(e, s.Crop.width, s.Crop.height, random)), nil
	})
}

// tensorsOf gives an example in the order of the job's inputs.
func tensorsOf(e dataset.Example) []tensor.Tensor {
	truth, valid := e.Truth.Masked()
	planes := func(count int, values []float32) tensor.Tensor {
		return tensor.New(tensor.WithShape(count, truth.Height, truth.Width), tensor.WithBacking(values))
	}
	return []tensor.Tensor{planes(3, e.Frame1.Pix), planes(3, e.Frame2.Pix), planes(2, truth.UV), planes(1, valid)}
}
