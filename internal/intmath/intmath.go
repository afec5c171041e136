// Package intmath holds the integer arithmetic that the standard library lacks.
package intmath

// CeilDiv divides a number that is not negative, rounding up.
func CeilDiv(a, b int) int { return (a + b - 1) / b }
