#!/bin/bash
# jail.sh NAME SCRIPT: run SCRIPT beside the scripted model, with an empty environment, in new
# network (loopback only), PID and mount namespaces. $WORK/runs/NAME is its home, seen as /home/dev.
# The host's home and settings are not visible.
set -eu
HERE=$(dirname "$(readlink -f "$0")")
ROOT=$(readlink -f "$HERE/../..")
VENV=$ROOT/.venv
: "${WORK:?a scratch folder that install.sh has filled}"
RUN=$WORK/runs/${1:?}
rm -rf "${RUN:?}" "$RUN.source"
mkdir -p "$RUN"
# A copy, so that editing the code does not change a run that is under way.
cp -rp "$ROOT/curator_tui" "$RUN.source"
"$VENV/bin/python" -m compileall -q "$RUN.source"
PYTHON=$("$VENV/bin/python" -c 'import sys; print(sys.base_prefix)')
exec env -i "$WORK/node/bin/bwrap" --unshare-all --uid 1000 --gid 1000 --die-with-parent \
  --hostname box --proc /proc --dev /dev --tmpfs /tmp \
  --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64 \
  --ro-bind /etc/alternatives /etc/alternatives \
  --ro-bind-data 3 /etc/passwd --ro-bind-data 4 /etc/hosts \
  --ro-bind "$PYTHON" "$PYTHON" --ro-bind "$VENV" "$VENV" --ro-bind "$RUN.source" "$ROOT/curator_tui" \
  --ro-bind "$WORK/node" /opt/node --ro-bind "$WORK/pk" /opt/pk \
  --ro-bind "$HERE" /opt/harness --ro-bind "$(readlink -f "$2")" /opt/script \
  --bind "$RUN" /home/dev --chdir /home/dev --setenv HOME /home/dev \
  --setenv PATH "$VENV/bin:/opt/node/bin:/opt/pk/node_modules/.bin:/usr/bin" \
  /bin/bash -c '. /opt/harness/common.sh; . /opt/script' \
  3<<<'dev:x:1000:1000::/home/dev:/bin/bash' 4<<<'127.0.0.1 localhost box'
