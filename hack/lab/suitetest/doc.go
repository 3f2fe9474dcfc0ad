// Package suitetest tests the shipped nodelife binary on labs, as its users would run it.
//
// It needs root and the binaries that make build leaves in bin. With NODELIFE_TEST_LONG=true
// it runs every kill point, scenario and proof; otherwise a sample of each.
// Each test that takes a lab is a shard of make test-long, and should take under 40 minutes.
package suitetest
