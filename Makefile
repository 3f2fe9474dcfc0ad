# Static binaries run anywhere, and on the lab's nodes.
export CGO_ENABLED = 0

.PHONY: build tools demo test test-unit test-lab test-long lint dist proofs clean

build:
	go build -o bin/nodelife ./e2e/cmd/nodelife
	go -C hack/lab build -o ../../bin/nodelife-lab ./cmd/nodelife-lab
