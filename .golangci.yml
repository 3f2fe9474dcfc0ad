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
    - lll
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    lll:
      line-length: 140
      tab-width: 4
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
        only-suite-knows-adapters:
          files: ["**/scenarios/**", "**/framework/**", "!**/framework/suite/suite.go"]
          deny:
            - pkg: github.com/nodelife/nodelife/platforms
              desc: scenarios and the framework use capabilities; only a suite's default names the adapters
        only-e2e-knows-scenarios:
          files: ["**/platforms/**", "**/framework/**", "!**/framework/internal/cli/*_test.go", "!**/framework/suite/*_test.go"]
          deny:
            - pkg: github.com/nodelife/nodelife/scenarios
              desc: adapters and the framework know no scenario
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
