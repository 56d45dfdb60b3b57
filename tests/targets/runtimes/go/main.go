// A Go program whose call chains are known. Its argument names a scenario.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var scenarios = map[string]func(){
	"park": park, "fault": fault, "clock": clock, "trace": trace, "grow": grow,
}

// The main goroutine stays on the first thread.
func init() { runtime.LockOSThread() }

// Prints its callers, as Go's runtime sees them. Returns a pipe that stays empty.
//
//go:noinline
func announce() int {
	addresses := make([]uintptr, 64)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(2, addresses)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		println("frame", frame.Function, frame.File, frame.Line)
	}
	var ends [2]int
	syscall.Pipe(ends[:])
	println("ready")
	return ends[0]
}

//go:noinline
func parked() {
	for {
		syscall.Read(announce(), make([]byte, 1))
	}
}

func inlinedTwice() { parked() }
func inlined()      { inlinedTwice() }

//go:noinline
func park() { inlined() }

// Its first instruction is the one that faults.
//
//go:noinline
func load(pointer *int) int { return *pointer }

//go:noinline
func fault() {
	defer parked()
	load(nil)
}

//go:noinline
func clock() {
	for println("ready"); ; {
		time.Now()
	}
}

// The runtime lists callers on the thread's own stack.
//
//go:noinline
func trace() {
	addresses := make([]uintptr, 64)
	for println("ready"); ; {
		runtime.Callers(0, addresses)
	}
}

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

// Each new goroutine outgrows its stack several times.
//
//go:noinline
func grow() {
	done := make(chan int)
	for println("ready"); ; <-done {
		go func() { done <- recurse(800) }()
	}
}

//go:noinline
func outer(scenario func()) { scenario() }

func main() { outer(scenarios[os.Args[1]]) }
