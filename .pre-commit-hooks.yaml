- id: curator-render
  name: Instruction files match the Curator store
  description: Fails if the staged CLAUDE.md, AGENTS.md or GEMINI.md differ from the staged store.
  entry: curator render --check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2"
- id: curator-lint
  name: Instruction files are still true
  description: Fails on stale, repeated, conflicting or unsafe text. Needs no store.
  entry: curator lint
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2"
