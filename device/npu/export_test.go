package npu

// StandIn is for the tests that import package exec, which imports this one.
var StandIn = standIn
