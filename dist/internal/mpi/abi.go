// Package mpi is the few calls that eddy makes to any library with the standard ABI of MPI 5.
package mpi

import "unsafe"

// Handles are the size of a pointer.
type (
	Comm     uintptr
	Datatype uintptr
	Request  uintptr
)

// The ABI's constants.
const (
	World Comm = 0x101

	Float  Datatype = 0x210
	Double Datatype = 0x214
	Byte   Datatype = 0x247

	abiVersion       = 1
	sum              = 0x21
	infoNull         = 0x130
	errorsReturn     = 0x143
	inPlace          = 1
	threadSerialized = 2048
	commTypeShared   = 221
	maxErrorString   = 512
)

type functions struct {
	ABIVersion    func(major, minor *int32) int32                                                                                     `c:"MPI_Abi_get_version"`
	Init          func(argc, argv uintptr, required int32, provided *int32) int32                                                     `c:"MPI_Init_thread"`
	SetErrhandler func(comm Comm, handler uintptr) int32                                                                              `c:"MPI_Comm_set_errhandler"`
	Rank          func(comm Comm, rank *int32) int32                                                                                  `c:"MPI_Comm_rank"`
	Size          func(comm Comm, size *int32) int32                                                                                  `c:"MPI_Comm_size"`
	SplitType     func(comm Comm, kind, key int32, info uintptr, part *Comm) int32                                                    `c:"MPI_Comm_split_type"`
	Broadcast     func(data unsafe.Pointer, count int64, t Datatype, root int32, comm Comm) int32                                     `c:"MPI_Bcast_c"`
	AllReduce     func(from uintptr, to unsafe.Pointer, count int64, t Datatype, op uintptr, comm Comm) int32                         `c:"MPI_Allreduce_c"`
	StartGather   func(from unsafe.Pointer, n int32, t Datatype, to unsafe.Pointer, m int32, u Datatype, comm Comm, r *Request) int32 `c:"MPI_Iallgather"`
	Test          func(r *Request, done *int32, status uintptr) int32                                                                 `c:"MPI_Test"`
	ErrorString   func(code int32, text *byte, length *int32) int32                                                                   `c:"MPI_Error_string"`
	Abort         func(comm Comm, status int32) int32                                                                                 `c:"MPI_Abort"`
	Finalize      func() int32                                                                                                        `c:"MPI_Finalize"`
	Exit          func(status int32)                                                                                                  `c:"exit"`
}
