package models_test

import (
	"context"
	"fmt"
	"log"

	"github.com/eddy/eddy/examples/flownet/models"
	"github.com/eddy/eddy/examples/flownet/synth"
)

func Example() {
	predictor, err := models.Shipped()
	if err != nil {
		log.Fatal(err)
	}
	first, second, _ := synth.New(99).Pair(0, 160, 120)
	predicted, err := predictor.Predict(context.Background(), first, second)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(predictor.Model.Name, predicted.Width, predicted.Height)
	// Output: cascade 160 120
}
