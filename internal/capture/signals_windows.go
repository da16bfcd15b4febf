package capture

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

// reachesProgram reports whether the program gets a signal without our help.
// Windows sends Ctrl-C to every process of the console.
func reachesProgram(os.Signal) bool { return true }
