// Package ci holds what OpenShift CI needs to run the suite, and the tests of those files.
package ci
