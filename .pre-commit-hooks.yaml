- id: curator-render
  name: Instruction files match the Curator store
  description: Fails if the staged CLAUDE.md, AGENTS.md or GEMINI.md differ from the staged store.
  entry: curator render --check --staged
  language: python
  pass_filenames: false
  always_run: true
