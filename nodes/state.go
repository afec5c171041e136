package nodes

import "github.com/eddy/eddy/op"

// withRunningAverage is x. Each run that computes it in training mode also moves a running statistic
// towards the batch's, which has as many elements, unless the running one is frozen. A statistic that
// several nodes share moves once for each that the run computes, in the order in which they were built.
func withRunningAverage(x, running, batch *expr, momentum float64, training *expr) *expr {
	batch = batch.Apply(op.StopGradient{}).Reshape(running.Type.Shape...)
	return x.Apply(op.After{}, running.MoveTowards(batch, momentum, training))
}
