package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/alecthomas/kong"

	"github.com/eddy/eddy/dist"
	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/train"
)

type trainCommand struct {
	Out    string `placeholder:"DIR" help:"The run's folder (default: a new one under runs/)."`
	Resume bool   `xor:"existing" help:"Go on with the run in --out, with its own settings."`
	Force  bool   `xor:"existing" help:"Replace the run in --out."`
	settings
}

// training is a run that is ready to train.
type training struct {
	settings
	runData
	folder    train.Folder
	run       *train.Run
	predictor *models.Predictor
}

func (c trainCommand) Run(ctx context.Context, parsed *kong.Context, to console) error {
	return dist.Run(func(world *dist.World) error {
		c.world = world
		return c.train(ctx, parsed, to)
	})
}

func (c trainCommand) train(ctx context.Context, parsed *kong.Context, to console) (err error) {
	if err := c.makePathsAbsolute(); err != nil {
		return err
	}
	s := &training{settings: c.settings, folder: train.Folder{Dir: c.Out, Group: c.world}}
	if c.Resume {
		err = s.resume(givenFlags(parsed))
	} else {
		err = s.create(c.Force)
	}
	if s.run != nil {
		defer func() { err = errors.Join(err, s.run.Close()) }()
	}
	if err != nil {
		return err
	}
	job := s.job(s.predictor, s.runData)
	job.Progress = to.progress
	err = s.run.Train(ctx, job)
	if errors.Is(err, train.ErrInterrupted) {
		return fmt.Errorf("%w, and --resume goes on from there", err)
	}
	if err != nil || !s.run.Leads() {
		return err
	}
	return s.writeReport(ctx, to)
}

// givenFlags lists the flags that were typed, as opposed to those that have their defaults.
func givenFlags(parsed *kong.Context) (names []string) {
	for _, element := range parsed.Path {
		if element.Flag != nil {
			names = append(names, element.Flag.Name)
		}
	}
	return names
}

// create starts a new run. It checks the model and the data first, so that a mistake leaves the folder as it was.
func (s *training) create(force bool) (err error) {
	if err := s.buildModel(s.Weights); err != nil {
		return err
	}
	if err := s.fillDefaults(s.predictor.Model); err != nil {
		return err
	}
	if s.runData, err = s.findData(); err != nil {
		return err
	}
	s.Fingerprint = s.runData.fingerprint
	if count := s.predictor.Iterations(); count > 0 {
		s.Iterations = &count
	}
	s.StoredMean = s.predictor.Model.StoresMean()
	s.folder.Dir = cmp.Or(s.folder.Dir, filepath.Join("runs", s.Model+time.Now().Format("-20060102-150405")))
	if !force {
		s.run, err = s.folder.Create(s.settings)
		if errors.Is(err, train.ErrExists) {
			return fmt.Errorf("%w: choose another --out, or add --resume or --force", err)
		}
		return err
	}
	for _, name := range []string{train.WeightsFile, train.BestFile, train.LastFile} {
		if sameFile(s.Weights, filepath.Join(s.folder.Dir, name)) {
			return fmt.Errorf("--force would delete %s, which the run starts from: choose another --out", s.Weights)
		}
	}
	s.run, err = s.folder.Replace(s.settings)
	if err == nil && s.run.Leads() {
		removeReport(s.folder.Dir)
	}
	return err
}

func (s *training) resume(flags []string) (err error) {
	if s.folder.Dir == "" {
		return errors.New("--resume needs the run's folder in --out")
	}
	given := s.settings
	s.Iterations = nil // The stored value must not be decoded into the one that was given.
	if s.run, err = s.folder.Resume(&s.settings); err != nil {
		return err
	}
	if err := s.reconcile(given, flags); err != nil {
		return err
	}
	if s.runData, err = s.findData(); err != nil {
		return err
	}
	if s.runData.fingerprint != s.Fingerprint {
		return fmt.Errorf("pairs have been added, removed or moved since the run in %s began, so it cannot go on; start a new one from its --weights", s.folder.Dir)
	}
	if s.run.HasCheckpoint() {
		return s.buildModel("")
	}
	return s.buildModel(s.Weights)
}

// buildModel starts from weights, or from fresh parameters if there are none.
func (s *training) buildModel(weights string) (err error) {
	model, err := models.Named(cmp.Or(s.Model, models.All[0].Name))
	if err := cmp.Or(err, s.open()); err != nil {
		return err
	}
	if weights == "" {
		if s.StoredMean {
			model = model.WithStoredMean()
		}
		s.predictor, err = s.configure(model.NewPredictor(s.Seed, s.options()...))
		return err
	}
	s.predictor, err = s.configure(s.load(weights))
	if err == nil && s.Model != "" && s.predictor.Model.Name != s.Model {
		return fmt.Errorf("%s holds the weights of %s, not of %s", weights, s.predictor.Model.Name, s.Model)
	}
	return err
}
