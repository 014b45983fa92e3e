#!/bin/bash
# Installs Node, bubblewrap and the agents under $WORK. It needs micromamba.
set -eu
: "${WORK:?a scratch folder outside the repo}"
[ -x "$WORK/node/bin/bwrap" ] ||
  micromamba create -y -q -p "$WORK/node" -c conda-forge nodejs=22 bubblewrap ripgrep
PATH=$WORK/node/bin:$PATH npm install --prefix "$WORK/pk" --ignore-scripts --no-audit --no-fund \
  @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
  @github/copilot@1.0.102 opencode-ai@1.19.5
