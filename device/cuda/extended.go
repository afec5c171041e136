package cuda

// TakesExtendedRequests implements [device.Extended]: fused loops have several results, and take strided tensors.
func (*gpu) TakesExtendedRequests() {}
