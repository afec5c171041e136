// Command transformer trains a character-level language model on a text, and then lets it write.
// Its own text is sums in words, so it is easy to see whether the model has learnt them.
//
//	go run ./examples/transformer
//	go run ./examples/transformer -text book.txt -prompt "It was" -steps 5000
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strings"

	"gorgonia.org/tensor"

	"github.com/eddy/eddy/exec"
	"github.com/eddy/eddy/graph"
	"github.com/eddy/eddy/nn"
	"github.com/eddy/eddy/optim"
)

func main() {
	path := flag.String("text", "", "a `file` to learn from (default: sums in words)")
	prompt := flag.String("prompt", "two plus", "the `text` that the model goes on from")
	steps := flag.Int("steps", 2000, "the number of training steps")
	flag.Parse()
	log.SetFlags(0)
	text := sums()
	var err error
	if *path != "" {
		text, err = os.ReadFile(*path)
	}
	if err == nil {
		err = run(context.Background(), text, *prompt, *steps, os.Stdout)
	}
	if err != nil {
		log.Fatal(err)
	}
}

const (
	vocabulary  = 256 // A token is a byte.
	window      = 32  // the most tokens that the model sees
	width       = 64
	batch       = 16
	temperature = 0.5 // of sampling; below 1 it favours the likelier tokens
)

func block() nn.Layer {
	attention := nn.Sequential{&nn.RMSNorm{Name: "norm1"}, &nn.MultiHeadAttention{Name: "attention", Heads: 4, Causal: true}}
	mlp := nn.Sequential{&nn.RMSNorm{Name: "norm2"}, &nn.Linear{Name: "up", Out: 4 * width}, nn.GELU(), &nn.Linear{Name: "down", Out: width, Init: graph.Zeros}}
	return nn.Forward(func(x nn.Value) nn.Value {
		x = x.Add(x.Through(attention))
		return x.Add(x.Through(mlp))
	})
}

// model maps tokens of shape [batch, length] to the logits of each one's successor.
func model(tokens nn.Value) nn.Value {
	positions := nn.Arange(0, tokens.Size(1), 1).Through(&nn.Embedding{Name: "positions", Count: window, Out: width, Init: graph.Normal(0.3)})
	x := tokens.Through(&nn.Embedding{Name: "tokens", Count: vocabulary, Out: width, Init: graph.Normal(0.3)}).Add(positions)
	x = x.Through(nn.Named("blocks", nn.Sequential{block(), block()}))
	return x.Through(&nn.RMSNorm{Name: "norm"}, &nn.Linear{Name: "head", Out: vocabulary, Init: graph.Glorot})
}

func run(ctx context.Context, text []byte, prompt string, steps int, out io.Writer) (err error) {
	if len(text) <= window || prompt == "" {
		return fmt.Errorf("the text needs more than %d bytes, and the prompt at least one", window)
	}
	g := graph.New()
	tokens, successors := nn.Input(g, "tokens", tensor.Int32, batch, window), nn.Input(g, "successors", tensor.Int32, batch, window)
	logits := model(tokens)
	loss := logits.Reshape(-1, vocabulary).CrossEntropy(successors.Reshape(-1))
	next := logits.Narrow(1, -1, 1).Div(temperature).Softmax(-1) // the probabilities after the last token

	adam, err := optim.Minimise(loss.Node(), optim.Options{Rate: 5e-3, Schedule: optim.WarmUp(20).Times(optim.CosineDecay(steps)), ClipNorm: 1})
	if err != nil {
		return err
	}
	m, err := exec.New(g)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	random := rand.New(rand.NewPCG(1, 0))
	for step := 1; step <= steps; step++ {
		var inputs, targets []byte
		for range batch {
			passage := text[random.IntN(len(text)-window):]
			inputs, targets = append(inputs, passage[:window]...), append(targets, passage[1:window+1]...)
		}
		results, err := m.Run(ctx, exec.Feed{tokens.Node(): encode(inputs, batch), successors.Node(): encode(targets, batch)}, loss.Node(), adam.Step)
		if err != nil {
			return err
		}
		if step%100 == 0 {
			_, _ = fmt.Fprintf(out, "step %d: loss %.3f\n", step, results[0].ScalarValue())
		}
	}

	written := []byte(prompt)
	for range 200 { // The same graph now takes one sequence, of a growing length.
		results, err := m.Run(ctx, exec.Feed{tokens.Node(): encode(written[max(len(written)-window, 0):], 1)}, next.Node())
		if err != nil {
			return err
		}
		written = append(written, sample(results[0].Float32s(), random))
	}
	_, err = fmt.Fprintf(out, "\n%s\n", written)
	return err
}

// encode cuts a text into that many rows of tokens.
func encode(text []byte, rows int) tensor.Tensor {
	tokens := make([]int32, len(text))
	for i, b := range text {
		tokens[i] = int32(b)
	}
	return tensor.New(tensor.WithShape(rows, len(text)/rows), tensor.WithBacking(tokens))
}

func sample(probabilities []float32, random *rand.Rand) byte {
	left := random.Float32()
	for token, p := range probabilities {
		left -= p
		if left < 0 {
			return byte(token)
		}
	}
	return ' ' // Rounding left the probabilities' sum a little under 1.
}

// sums is lines such as "two plus five is seven".
func sums() (text []byte) {
	words := strings.Fields("zero one two three four five six seven eight nine ten")
	random := rand.New(rand.NewPCG(2, 0))
	for range 5000 {
		a, b := random.IntN(6), random.IntN(6)
		text = fmt.Appendf(text, "%s plus %s is %s\n", words[a], words[b], words[a+b])
	}
	return text
}
