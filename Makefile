# Static binaries run anywhere, and on the lab's nodes.
export CGO_ENABLED = 0

# How many labs run at once. They mostly wait, so two cores carry four.
LABS ?= 4
BUSY_LABS ?= 3

LAB_TARGETS = tools demo test test-long test-lab test-lab-commands bench soak busy
.PHONY: build outside test-unit test-container lint dist image $(LAB_TARGETS)

build:
	go build -o bin/nodelife ./e2e/cmd/nodelife
	go -C hack/lab build -o ../../bin/nodelife-lab ./cmd/nodelife-lab

outside:
	go -C e2e/testdata/outside build -o ../../../bin/nodelife-outside .

test-unit:
	moto=$$(hack/moto.sh) && NODELIFE_TEST_MOTO=$$moto go test -timeout=30m ./...
# The lab's packages compile only for Linux.
ifeq ($(shell uname -s),Linux)
	go -C hack/lab test ./internal/...
	go -C hack/lab test -count=1 -run '^TestEveryLongTestIsInOneShard$$' ./suitetest
endif

test-container:
	hack/container/test.sh $(TARGETS)

lint:
	hack/lint.sh

dist:
	hack/dist.sh

image:
	hack/image.sh

ifndef NODELIFE_ON_LAB_HOST

# hack/lab-host.sh calls make again where the lab can run, which may be in a container. The rules after "else" then apply.
tools demo: LABS_AT_ONCE = 1
$(LAB_TARGETS):
	@NODELIFE_LABS_AT_ONCE=$(or $(LABS_AT_ONCE),$(LABS)) hack/lab-host.sh make $@

else

MAKEFLAGS += --no-print-directory

tools:
	hack/tools.sh

demo: tools build
	hack/demo.sh

test: tools test-unit test-lab

# SHARD names shards, or tests that have several. SAMPLE=true kills each sweep's run once, and not at every point.
test-long: tools build outside
	go -C hack/lab test -c -o ../../bin/suitetest ./suitetest
	LABS=$(LABS) NODELIFE_TEST_SAMPLE=$(SAMPLE) hack/test-long.sh $(SHARD)

test-lab: tools build outside test-lab-commands
	go -C hack/lab test -count=1 -timeout=0 -parallel $(LABS) ./suitetest

test-lab-commands: tools
	hack/tools.sh vm
	go -C hack/lab test -count=1 -timeout=0 -parallel $(LABS) ./cmd/...

bench: tools build
	go build -o bin/nodelife-bench ./hack/bench
	bin/nodelife-bench $(MEASURES)

# SEED picks the order of the scenarios and the labs' jitter.
SEED ?= 1
soak: tools build
	NODELIFE_TEST_SOAK=$(SEED) go -C hack/lab test -count=1 -timeout=0 -v -parallel 6 -run '^TestSoak$$' ./suitetest
	bin/nodelife-lab prove --repeat 3 --parallel 6

# Here SEED also picks the neighbours' moments. A busy lab takes more CPU than a quiet one.
busy: tools build
	NODELIFE_TEST_BUSY=$(SEED) go -C hack/lab test -count=1 -timeout=0 -v -parallel $(BUSY_LABS) -run '^TestBusy$$' ./suitetest

endif
