package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	chairsSplit   = "FlyingChairs_train_val.txt"
	holdOutPeriod = 20
)

// Split separates the pairs to train on from those that are held out.
func Split(pairs []Pair) (training, validation []Pair) {
	for _, pair := range pairs {
		if pair.HeldOut {
			validation = append(validation, pair)
		} else {
			training = append(training, pair)
		}
	}
	return training, validation
}

// holdOut marks pairs for validation. The pairs of one scene are so alike that they all go to the same side.
func holdOut(pairs []Pair, sceneOf func(Pair) string) []Pair {
	var scenes []string
	for _, pair := range pairs {
		scenes = append(scenes, sceneOf(pair))
	}
	slices.Sort(scenes)
	scenes = slices.Compact(scenes)
	for i, pair := range pairs {
		place, _ := slices.BinarySearch(scenes, sceneOf(pair))
		pairs[i].HeldOut = len(scenes) > 1 && (len(scenes)-1-place)%holdOutPeriod == 0
	}
	return pairs
}

func byTruth(p Pair) string { return p.Truth }

// readSplit marks the pairs that FlyingChairs' split file holds out. Its Nth number is that of pair N.
func readSplit(path string, pairs []Pair) error {
	heldOut, err := decodeText(path, parseSplit)
	if err != nil {
		return err
	}
	for i, pair := range pairs {
		number, _ := strconv.Atoi(pair.Name)
		if number < 1 || number > len(heldOut) {
			return fmt.Errorf("%s has %d lines, and so none for pair %s", path, len(heldOut), pair.Name)
		}
		pairs[i].HeldOut, pairs[i].Reserved = heldOut[number-1], heldOut[number-1]
	}
	return nil
}

func parseSplit(text string) (heldOut []bool, err error) {
	for word := range strings.FieldsSeq(text) {
		if word != "1" && word != "2" {
			return nil, fmt.Errorf("pair %d is marked %.24q, not 1 (training) or 2 (validation)", len(heldOut)+1, word)
		}
		heldOut = append(heldOut, word == "2")
	}
	return heldOut, nil
}
