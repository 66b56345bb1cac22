# Runs one Windows command in C:\source. wine.py starts this in new namespaces, whose end stops all of Wine's processes.
set -eu
ip link set lo up
mount -t overlay overlay -o "lowerdir=$WINE_DIR/root/usr:/usr" /usr

export HOME="$WINE_DIR/home" XDG_RUNTIME_DIR="$WINE_DIR/home" LOCPATH="$WINE_DIR/locales" LANG="$WINE_LANG"
export WINEPREFIX="$WINE_DIR/prefix" WINESERVER=/usr/lib/wine/wineserver64 WINEDEBUG=-all
export WINEDLLOVERRIDES='mshtml=;winedbg.exe=d'
export WINEPATH='C:\tools\powershell' PYTHONIOENCODING=utf-8
export TEST_BASH='C:\tools\Library\usr\bin\bash.exe' TEST_WHEELS='C:\wheels'
mkdir -p "$HOME"

"$WINESERVER" --persistent
if [ ! -e "$WINEPREFIX/booted" ]; then
    mkdir -p "$WINEPREFIX/drive_c/windows/system32"
    cp /usr/x86_64-w64-mingw32/lib/zlib1.dll "$WINEPREFIX/drive_c/windows/system32"  # we ran no install script for it
    WINEDLLOVERRIDES="mscoree=;$WINEDLLOVERRIDES" /usr/lib/wine/wine64 wineboot --init
    touch "$WINEPREFIX/booted"
fi

cd "$WINEPREFIX/drive_c/source"
status=0
/usr/lib/wine/wine64 "$@" || status=$?
"$WINESERVER" --kill  # which saves the registry
"$WINESERVER" --wait
exit $status
