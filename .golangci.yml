version: "2"
linters:
  default: standard
  enable: [errorlint, forbidigo, gocritic, misspell, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
  settings:
    forbidigo:
      forbid: [{pattern: '^rapid\.Check$', msg: 'testenv.Property is seeded'}]
    misspell:
      mode: restricted
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [veloq-lsp]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-serial-runners: true
