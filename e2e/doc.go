// Package e2e gives the built-in scenarios to the framework. The command in cmd/nodelife runs the suite;
// so does this package's test, but only when it is given a kubeconfig explicitly:
//
//	go test ./e2e -count=1 -timeout=0 -v -args -e2e.kubeconfig=$KUBECONFIG
//	ginkgo --focus=host-network-api ./e2e -- -e2e.kubeconfig=$KUBECONFIG
package e2e
