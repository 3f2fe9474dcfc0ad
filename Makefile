# Static binaries run anywhere, and on the lab's nodes.
export CGO_ENABLED = 0

# How many labs run at once. They mostly wait, so two cores carry four.
LABS ?= 4

.PHONY: build tools demo test test-long test-unit test-lab test-lab-commands outside bench soak busy lint dist image

build:
	go build -o bin/nodelife ./e2e/cmd/nodelife
	go -C hack/lab build -o ../../bin/nodelife-lab ./cmd/nodelife-lab

tools:
	@hack/need-root.sh
	hack/tools.sh

demo: tools build
	hack/demo.sh

test: tools test-unit test-lab

# SHARD names shards, or tests that have several. SAMPLE=true kills each sweep's run once, and not at every point.
test-long: tools build outside
	go -C hack/lab test -c -o ../../bin/suitetest ./suitetest
	LABS=$(LABS) NODELIFE_TEST_SAMPLE=$(SAMPLE) hack/test-long.sh $(SHARD)

test-unit:
	moto=$$(hack/moto.sh) && NODELIFE_TEST_MOTO=$$moto go test -timeout=30m ./...
# The lab's packages compile only for Linux.
ifeq ($(shell uname -s),Linux)
	go -C hack/lab test ./internal/...
	go -C hack/lab test -count=1 -run '^TestEveryLongTestIsInOneShard$$' ./suitetest
endif

test-lab: tools build outside test-lab-commands
	go -C hack/lab test -count=1 -timeout=0 -parallel $(LABS) ./suitetest

test-lab-commands: tools
	hack/tools.sh vm
	go -C hack/lab test -count=1 -timeout=0 -parallel $(LABS) ./cmd/...

outside:
	go -C e2e/testdata/outside build -o ../../../bin/nodelife-outside .

bench: tools build
	go build -o bin/nodelife-bench ./hack/bench
	bin/nodelife-bench $(MEASURES)

# SEED picks the order of the scenarios and the labs' jitter.
SEED ?= 1
soak: tools build
	NODELIFE_TEST_SOAK=$(SEED) go -C hack/lab test -count=1 -timeout=0 -v -parallel 6 -run '^TestSoak$$' ./suitetest
	bin/nodelife-lab prove --repeat 3 --parallel 6

# Here SEED also picks the neighbours' moments. A busy lab takes more CPU than a quiet one.
BUSY_LABS ?= 3
busy: tools build
	NODELIFE_TEST_BUSY=$(SEED) go -C hack/lab test -count=1 -timeout=0 -v -parallel $(BUSY_LABS) -run '^TestBusy$$' ./suitetest

lint:
	hack/lint.sh

dist:
	hack/dist.sh

image:
	hack/image.sh
