// Package container holds the container in which hack/lab-host.sh runs the lab, and the tests of how that script chooses.
package container
