package train

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"gorgonia.org/tensor"
)

// Shuffled is the source that goes through the items from 0 to n-1 again and again, each time in a new order.
// Each sample comes with random numbers of its own, for augmentation. All of it follows from the seed.
func Shuffled(seed uint64, n int, load func(item int, random *rand.Rand) ([]tensor.Tensor, error)) Source {
	const ordering, sampling = 0, 1
	var mutex sync.Mutex
	orders, _ := simplelru.NewLRU[int, []int](2, nil) // the loader works across the end of an epoch
	itemAt := func(epoch, place int) int {
		mutex.Lock()
		defer mutex.Unlock()
		order, ok := orders.Get(epoch)
		if !ok {
			order = randomFor(seed, ordering, uint64(epoch)).Perm(n)
			orders.Add(epoch, order)
		}
		return order[place]
	}
	return func(index int) ([]tensor.Tensor, error) {
		if n < 1 {
			return nil, fmt.Errorf("there are %d items to train on", n)
		}
		return load(itemAt(index/n, index%n), randomFor(seed, sampling, uint64(index)))
	}
}

// randomFor gives unrelated numbers for any two keys, however close.
func randomFor(key ...uint64) *rand.Rand {
	var seed [32]byte
	for i, word := range key {
		binary.LittleEndian.PutUint64(seed[8*i:], word)
	}
	return rand.New(rand.NewChaCha8(seed))
}
