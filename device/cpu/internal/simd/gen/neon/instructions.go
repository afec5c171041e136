package main

import "fmt"

// instruction is an operation on vector registers. Go's assembler lacks most of
// them, so each is emitted as a word, with Arm's syntax as a comment.
type instruction struct {
	syntax string
	opcode uint32
}

var (
	fadd  = ternary("fadd", "4s", 0x4e20d400)
	fsub  = ternary("fsub", "4s", 0x4ea0d400)
	fmul  = ternary("fmul", "4s", 0x6e20dc00)
	fdiv  = ternary("fdiv", "4s", 0x6e20fc00)
	fmla  = ternary("fmla", "4s", 0x4e20cc00)
	fmls  = ternary("fmls", "4s", 0x4ea0cc00)
	fmax  = ternary("fmax", "4s", 0x4e20f400) // like fmin, NaN if either operand is
	fmin  = ternary("fmin", "4s", 0x4ea0f400)
	faddp = ternary("faddp", "4s", 0x6e20d400)
	fmaxp = ternary("fmaxp", "4s", 0x6e20f400)
	fminp = ternary("fminp", "4s", 0x6ea0f400)
	fcmeq = ternary("fcmeq", "4s", 0x4e20e400)
	fcmge = ternary("fcmge", "4s", 0x6e20e400)
	fcmgt = ternary("fcmgt", "4s", 0x6ea0e400)
	add   = ternary("add", "4s", 0x4ea08400)
	sub   = ternary("sub", "4s", 0x6ea08400)
	smax  = ternary("smax", "4s", 0x4ea06400)
	smin  = ternary("smin", "4s", 0x4ea06c00)
	smaxp = ternary("smaxp", "4s", 0x4ea0a400)
	and   = ternary("and", "16b", 0x4e201c00)
	orr   = ternary("orr", "16b", 0x4ea01c00)
	bic   = ternary("bic", "16b", 0x4e601c00) // x &^ y
	bit   = ternary("bit", "16b", 0x6ea01c00) // x where y is set, and else unchanged
	bif   = ternary("bif", "16b", 0x6ee01c00) // x where y is clear

	trn1      = ternary("trn1", "4s", 0x4e802800)
	trn2      = ternary("trn2", "4s", 0x4e806800)
	trn1Pairs = ternary("trn1", "2d", 0x4ec02800)
	trn2Pairs = ternary("trn2", "2d", 0x4ec06800)

	fabs  = instruction{"fabs v%d.4s, v%d.4s", 0x4ea0f800}
	fsqrt = instruction{"fsqrt v%d.4s, v%d.4s", 0x6ea1f800}
	dup   = instruction{"dup v%d.4s, v%d.s[0]", 0x4e040400}
	zero  = instruction{"movi v%d.2d, #0x0", 0x6f00e400}

	ldrIndexed = instruction{"ldr q%d, [x%d, x%d]", 0x3ce06800}
	strIndexed = instruction{"str q%d, [x%d, x%d]", 0x3ca06800}
)

func ternary(mnemonic, shape string, opcode uint32) instruction {
	return instruction{fmt.Sprintf("%s v%%d.%[2]s, v%%d.%[2]s, v%%d.%[2]s", mnemonic, shape), opcode}
}

// fmlaLane multiplies by one lane of its last operand.
func fmlaLane(lane int) instruction {
	return instruction{fmt.Sprintf("fmla v%%d.4s, v%%d.4s, v%%d.s[%d]", lane), 0x4f801000 | uint32(lane&1<<21|lane>>1<<11)}
}

func shl(bits uint32) instruction {
	return instruction{fmt.Sprintf("shl v%%d.4s, v%%d.4s, #%d", bits), 0x4f005400 | (32+bits)<<16}
}

func sshr(bits uint32) instruction {
	return instruction{fmt.Sprintf("sshr v%%d.4s, v%%d.4s, #%d", bits), 0x4f000400 | (64-bits)<<16}
}

// on emits the instruction for vector registers. The destination comes first.
func (in instruction) on(operands ...vec) {
	var registers []int
	for _, v := range operands {
		registers = append(registers, v.number)
	}
	in.encode(registers...)
}

func (in instruction) encode(registers ...int) {
	word, numbers := in.opcode, []any{}
	for i, number := range registers {
		word |= uint32(number) << [...]int{0, 5, 16}[i]
		numbers = append(numbers, number)
	}
	emit("WORD $0x%08x // %s", word, fmt.Sprintf(in.syntax, numbers...))
}

func move(dst, src vec) {
	if dst.number != src.number {
		emit("VMOV V%d.B16, V%d.B16", src.number, dst.number)
	}
}
