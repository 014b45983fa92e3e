#!/bin/bash
# Installs a Windows Python under Wine, with Curator's dependencies and pytest, in $WORK.
# It needs Debian's wine, wine64 and binutils-mingw-w64-x86-64, and micromamba. $PYTHON is a Linux Python that has pip.
set -eu
: "${WORK:?a scratch folder outside the repo}" "${PYTHON:=python3}"
HERE=$(dirname "$(readlink -f "$0")")
C=$WORK/prefix/drive_c
mkdir -p "$WORK"/{home,wheels}

if [ ! -d "$C/py" ]; then
  CONDA_OVERRIDE_WIN=10 micromamba create -y -q -p "$WORK/python" --platform win-64 -c conda-forge python=3.12
  rm -r "$WORK/python/lib" # Wine would confuse it with Lib.
  rm "$WORK/python/DLLs/_wmi.pyd" # It crashes Wine, and the platform module does without it.
  # Wine's services inherit these streams. If one is a pipe, its reader waits for as long as they live.
  "$HERE/wine.sh" wineboot -i </dev/null >/dev/null 2>&1
  "$HERE/wine.sh" winecfg -v win10 </dev/null >/dev/null 2>&1
  mv "$WORK/python" "$C/py"
fi
mkdir -p "$C"/{bin,spool}

# Wine 8 lacks the library from which Rust takes random bytes, and so could not load the MCP client.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$WORK/random.def"
x86_64-w64-mingw32-ld --shared --entry 0 -o "$C/py/bcryptprimitives.dll" "$WORK/random.def"

# Wine's environment has no network settings, so Linux's pip installs. It goes by Linux's markers,
# which is why the packages that only Windows needs are named.
"$PYTHON" -m pip -qq install --platform win_amd64 --python-version 3.12 --only-binary=:all: --no-compile \
  --upgrade --target "$C/py/Lib/site-packages" "$(readlink -f "$HERE/../..")[dev]" colorama pywin32 tzdata
"$PYTHON" -m pip -qq download -d "$WORK/wheels" pip
cp "$HERE/gitshim.py" "$C/py/Lib/site-packages/"
"$PYTHON" "$HERE/launchers.py" "$WORK"/wheels/pip-*.whl "$C/bin"
