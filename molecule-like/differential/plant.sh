# shellcheck shell=sh
# Each takes a path, and the content or the target.

make_parent() { [ -d "${1%/*}" ] || mkdir -p "${1%/*}"; }
plant_file() { make_parent "$1" && printf %s "$2" >"$1"; }
plant_link() { make_parent "$1" && ln -s "$2" "$1"; }
plant_directory() { mkdir -p "$1"; }

# The kubelet reads its tree as nobody.
umask 022
rm -rf /opt/differential/tree
