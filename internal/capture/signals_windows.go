package capture

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

// A witness tells whether the program has had a signal too. Windows sends Ctrl-C to every process of the console.
type witness struct{}

func startWitness() *witness     { return &witness{} }
func (*witness) sawSignal() bool { return true }
func (*witness) stop()           {}
