package ir

import (
	"errors"
	"fmt"
)

// Box places a small tensor in a large one: along each axis, element i of the
// first is element Start + i*Step of the second.
type Box struct{ Start, Step []int }

func (b Box) moved() Box {
	return Box{Permute(b.Start, ToNHWC.Order), Permute(b.Step, ToNHWC.Order)}
}

// check returns an error unless the small tensor, placed by b, lies within the large one.
func (b Box) check(small, large Shape) error {
	if rank := len(large); len(small) != rank || len(b.Start) != rank || len(b.Step) != rank {
		return errors.New("the box and its tensors differ in rank")
	}
	for axis, n := range small {
		if n > 0 && (b.Start[axis] < 0 || b.Step[axis] < 1 || b.Start[axis]+(n-1)*b.Step[axis] >= large[axis]) {
			return fmt.Errorf("the box leaves shape %v on axis %d", large, axis)
		}
	}
	return nil
}
