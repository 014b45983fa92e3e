#!/bin/sh
# Runs a Windows program on this checkout's code, with a clean environment whose home is in $WORK.
# Its streams must be pipes: wine.sh curator --version </dev/null 2>&1 | cat
# Without the mount manager, looking at a file takes half the time.
: "${WORK:?the folder that install.sh has filled}"
REPO=$(dirname "$(readlink -f "$0")")/../..
exec env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME="$WORK/home" WINEPREFIX="$WORK/prefix" WINEDEBUG=-all \
  WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe,mountmgr.sys=" WINEPATH='C:\bin;C:\py;C:\py\Library\bin' \
  DRIVE_C="$WORK/prefix/drive_c" PYTHONPATH="Z:$REPO" PYTHONPYCACHEPREFIX='C:\bytecode' wine "$@"
