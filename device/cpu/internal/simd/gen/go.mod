module github.com/eddy/eddy/device/cpu/internal/simd/gen

go 1.27.0

replace github.com/eddy/eddy => ../../../../..

require (
	github.com/mmcloughlin/avo v0.6.0
	github.com/eddy/eddy v0.0.0-00010101000000-000000000000
)

require (
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)
