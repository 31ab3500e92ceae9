#!/bin/sh
# Adds EyeDx to this user's applications menu. Run it again after moving the folder.
set -eu
here=$(dirname "$(readlink -f "$0")")
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$menu"
{
    grep -v -e '^Icon=' -e '^Exec=' "$here/eyedx.desktop"
    printf 'Icon=%s/eyedx.png\nExec="%s/EyeDx" %%F\n' "$here" "$here"
} > "$menu/eyedx.desktop"
echo "Added $menu/eyedx.desktop"
