// Package cores says how much work to do at once.
package cores

import "runtime"

// Count is the number of cores that the process may use.
var Count = runtime.GOMAXPROCS(0)

// KeepResponsive lets more goroutines run than there are cores. Go gives a busy one 10 ms before a request gets
// its turn, whereas the system runs a thread as soon as it wakes. So there must be more of them than reading a trace keeps busy.
func KeepResponsive() { runtime.GOMAXPROCS(3*Count + 2) }
