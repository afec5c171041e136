version: "2"
linters:
  enable: [errorlint, misspell, unconvert, unparam, wastedassign]
  settings:
    staticcheck:
      # ST1005: messages start with the names of options, which are capitalised.
      checks: [all, -ST1005, -ST1020, -ST1021, -ST1022, -QF1008]
      dot-import-whitelist:
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
        - github.com/eddy/eddy/nodes
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
  max-issues-per-linter: 0
