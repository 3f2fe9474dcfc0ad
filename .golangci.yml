version: "2"

run:
  timeout: 25m
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: &dot-imports
        - github.com/onsi/ginkgo/v2
        - github.com/onsi/gomega
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: dot-imports
          arguments: [{allowedPackages: *dot-imports}]
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: exported
        - name: indent-error-flow
        - name: receiver-naming
        - name: unreachable-code
        - name: var-naming
    depguard:
      rules:
        only-e2e-knows-adapters:
          files: ["**/scenarios/**", "**/framework/**", "!**/framework/internal/cli/*_test.go"]
          deny:
            - pkg: github.com/nodelife/nodelife/platforms
              desc: scenarios and the framework use capabilities, never an adapter
        only-e2e-knows-scenarios:
          files: ["**/platforms/**", "**/framework/**", "!**/framework/internal/cli/*_test.go", "!**/framework/suite/*_test.go"]
          deny:
            - pkg: github.com/nodelife/nodelife/scenarios
              desc: adapters and the framework know no scenario
        # Imports go down this list of layers and never up. CONTRIBUTING.md has the table.
        layer-run:
          files: ["**/framework/internal/run/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
        layer-report:
          files: ["**/framework/internal/report/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
        layer-scenario:
          files: ["**/framework/scenario/**", "**/framework/node/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/report, desc: it is in a higher layer}
        layer-attempt:
          files: ["**/framework/internal/attempt/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/report, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/scenario, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/node, desc: it is in a higher layer}
        layer-change:
          files: ["**/framework/internal/change/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/report, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/scenario, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/node, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/attempt, desc: it is in a higher layer}
        layer-observe:
          files: ["**/framework/internal/observe/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/report, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/scenario, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/node, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/attempt, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/change, desc: it is in a higher layer}
        layer-check:
          files: ["**/framework/check/**", "**/framework/result/**", "**/framework/internal/conclusion/**", "!$test"]
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/report, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/scenario, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/node, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/attempt, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/change, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/observe, desc: it is in a higher layer}
        layer-state:
          files:
            - "**/framework/state/**"
            - "**/framework/stage/**"
            - "**/framework/platform/**"
            - "**/framework/internal/actor/**"
            - "**/framework/internal/cause/**"
            - "**/framework/internal/cluster/**"
            - "**/framework/internal/facts/**"
            - "**/framework/internal/statetest/**"
            - "**/framework/internal/store/**"
            - "**/framework/internal/text/**"
            - "**/framework/internal/atomicfile/**"
            - "**/framework/internal/version/**"
            - "!$test"
          deny:
            - {pkg: github.com/nodelife/nodelife/framework/suite, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/cli, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/run, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/report, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/scenario, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/node, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/attempt, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/change, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/internal/observe, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/check, desc: it is in a higher layer}
            - {pkg: github.com/nodelife/nodelife/framework/result, desc: it is in a higher layer}
        sdks-stay-in-adapters:
          files: ["$all", "!**/platforms/**", "!**/hack/lab/**"]
          deny:
            - {pkg: github.com/aws, desc: only adapters import a cloud SDK}
            - {pkg: github.com/Azure, desc: only adapters import a cloud SDK}
            - {pkg: github.com/vmware, desc: only adapters import a cloud SDK}
            - {pkg: github.com/stmcginnis/gofish, desc: only adapters import a cloud SDK}
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
