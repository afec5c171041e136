package main

import "fmt"

func newLabel() string {
	current.labels++
	return fmt.Sprint("l", current.labels)
}

func place(label string) { current.code = append(current.code, label+":\n") }

// repeat runs body count times, which must be at least 1, and counts it down to zero.
func repeat(count reg, body func()) {
	top := newLabel()
	place(top)
	scoped(body)
	emit("SUBS $1, %s", count)
	emit("BNE %s", top)
}

// whileAtLeast runs body and subtracts step from left, for as long as left is at least step.
func whileAtLeast(left reg, step int, body func()) {
	emit("SUBS $%d, %s", step, left)
	unless("BLT", func() {
		top := newLabel()
		place(top)
		body()
		emit("SUBS $%d, %s", step, left)
		emit("BGE %s", top)
	})
	left.add(immediate(step))
}

// unless runs body if the branch, given up to its target, is not taken.
func unless(branch string, body func()) {
	done := newLabel()
	emit("%s %s", branch, done)
	scoped(body)
	place(done)
}

func ifEqual(r reg, value int, body func()) {
	emit("CMP $%d, %s", value, r)
	unless("BNE", body)
}

func ifZero(r reg, then, otherwise func()) {
	done := newLabel()
	unless(fmt.Sprintf("CBNZ %s,", r), func() {
		then()
		emit("B %s", done)
	})
	scoped(otherwise)
	place(done)
}
