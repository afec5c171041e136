package ort

import "reflect"

// Tables gives the Go type that stands for each part of a table of functions.
var Tables = []struct {
	Name string
	Type reflect.Type
}{{"OrtApiBase", reflect.TypeFor[base]()}, {"OrtApi", reflect.TypeFor[api]()}, {"OrtApi", reflect.TypeFor[pluginAPI]()}}

// Constants gives the header's constants by name.
var Constants = map[string]int{
	"ORT_LOGGING_LEVEL_FATAL": logFatal, "OrtDeviceAllocator": deviceAllocator, "OrtMemTypeDefault": defaultMemory,
}

const NoFallbackKey = noFallbackKey
