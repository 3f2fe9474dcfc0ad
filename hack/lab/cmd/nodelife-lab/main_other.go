//go:build !linux

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "nodelife-lab: the lab needs Linux and root: run it in a Debian or Ubuntu virtual machine")
	os.Exit(2)
}
