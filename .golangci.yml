version: "2"
linters:
  default: standard
  disable: [govet] # .ci/run calls go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      # Examples show use, and would be obscured by cleanup that cannot matter to them.
      - path: example.*_test\.go
        text: exitAfterDefer|(Close|done)` is not checked|Error return value is not checked
      # A bare io.EOF is the end of a file, and a wrapped one a dropped connection.
      - path: land/source/
        linters: [errorlint]
        text: will fail on wrapped errors
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
