// Package mpi is the few calls that eddy makes to MPI: to any library with the standard ABI of MPI 5, and to Open MPI 4 and 5.
// In both ABIs every handle is the size of a pointer, so the functions are the same and only the constants differ.
package mpi

import "unsafe"

// Comm is a communicator: a group of ranks.
type Comm uintptr

// Datatype is a type of element that can be summed. Its value is the element's size in bytes.
type Datatype int

// The datatypes.
const (
	Float  Datatype = 4
	Double Datatype = 8
)

// handles are the predefined objects. In Open MPI each is the address of the symbol that its tag names.
type handles struct {
	World        uintptr `c:"ompi_mpi_comm_world"`
	Float        uintptr `c:"ompi_mpi_float"`
	Double       uintptr `c:"ompi_mpi_double"`
	Byte         uintptr `c:"ompi_mpi_byte"`
	Sum          uintptr `c:"ompi_mpi_op_sum"`
	InfoNull     uintptr `c:"ompi_mpi_info_null"`
	ErrorsReturn uintptr `c:"ompi_mpi_errors_return"`
}

type enums struct{ threadSerialized, commTypeShared int32 }

var (
	standardHandles = handles{World: 0x101, Float: 0x210, Double: 0x214, Byte: 0x247, Sum: 0x21, InfoNull: 0x130, ErrorsReturn: 0x143}
	standardEnums   = enums{threadSerialized: 2048, commTypeShared: 221}
	openMPIEnums    = enums{threadSerialized: 2, commTypeShared: 0}
)

// These are the standard ABI's. Open MPI has the same inPlace, and shorter strings.
const (
	abiVersion       = 1
	inPlace          = 1
	maxErrorString   = 512
	maxVersionString = 8192
)

// standardFunctions tells a library with the standard ABI from others.
type standardFunctions struct {
	ABIVersion func(major, minor *int32) int32 `c:"MPI_Abi_get_version"`
}

type functions struct {
	Version       func(text *byte, length *int32) int32                                                                                   `c:"MPI_Get_library_version"`
	Init          func(argc, argv uintptr, required int32, provided *int32) int32                                                         `c:"MPI_Init_thread"`
	SetErrhandler func(comm Comm, handler uintptr) int32                                                                                  `c:"MPI_Comm_set_errhandler"`
	Rank          func(comm Comm, rank *int32) int32                                                                                      `c:"MPI_Comm_rank"`
	Size          func(comm Comm, size *int32) int32                                                                                      `c:"MPI_Comm_size"`
	SplitType     func(comm Comm, kind, key int32, info uintptr, part *Comm) int32                                                        `c:"MPI_Comm_split_type"`
	Broadcast     func(data unsafe.Pointer, count int32, t uintptr, root int32, comm Comm) int32                                          `c:"MPI_Bcast"`
	AllReduce     func(from uintptr, to unsafe.Pointer, count int32, t, op uintptr, comm Comm) int32                                      `c:"MPI_Allreduce"`
	StartGather   func(from unsafe.Pointer, n int32, t uintptr, to unsafe.Pointer, m int32, u uintptr, comm Comm, request *uintptr) int32 `c:"MPI_Iallgather"`
	Test          func(request *uintptr, done *int32, status uintptr) int32                                                               `c:"MPI_Test"`
	ErrorString   func(code int32, text *byte, length *int32) int32                                                                       `c:"MPI_Error_string"`
	Abort         func(comm Comm, status int32) int32                                                                                     `c:"MPI_Abort"`
	Finalize      func() int32                                                                                                            `c:"MPI_Finalize"`
	Exit          func(status int32)                                                                                                      `c:"exit"`
}
