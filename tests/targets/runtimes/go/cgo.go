package main

// void c_park(void), c_spin(void), c_call_back(void);
import "C"

func init() {
	scenarios["c-park"] = parkInC
	scenarios["c-spin"] = spinInC
	scenarios["callback"] = callBack
}

//go:noinline
func parkInC() {
	println("ready")
	C.c_park()
}

//go:noinline
func spinInC() {
	for println("ready"); ; {
		C.c_spin()
	}
}

//go:noinline
func callBack() { C.c_call_back() }

// It first makes the goroutine's stack move, from under the frames that called C.
//
//export calledBack
func calledBack() {
	recurse(10000)
	parked()
}
