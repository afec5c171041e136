package train

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const smoothingSteps = 50

// progress is a bar with the smoothed loss and the latest score. Its zero value shows nothing,
// and a terminal that has gone away does not stop a run.
type progress struct {
	to    io.Writer
	bar   *progressbar.ProgressBar
	steps int
	loss  float64
	score string
}

func newProgress(to io.Writer, step, steps int) progress {
	if to == nil || step == steps {
		return progress{}
	}
	pause := 15 * time.Second // A log file keeps every redrawing.
	if file, ok := to.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		pause = time.Second / 2
	}
	bar := progressbar.NewOptions(steps-step, progressbar.OptionSetWriter(to), progressbar.OptionSetWidth(15),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString("steps"), progressbar.OptionThrottle(pause))
	return progress{to: to, bar: bar}
}

func (p *progress) stepped(step int, loss float64) {
	if p.bar != nil {
		p.steps++
		p.loss += (loss - p.loss) / float64(min(p.steps, smoothingSteps))
		p.bar.Describe(fmt.Sprintf("step %d  loss %.3f%s", step, p.loss, p.score))
		_ = p.bar.Add(1)
	}
}

func (p *progress) validated(metric string, score float64) {
	p.score = fmt.Sprintf("  validation %s %.3f", metric, score)
}

func (p *progress) close() {
	if p.steps > 0 {
		_, _ = fmt.Fprintln(p.to)
	}
}
