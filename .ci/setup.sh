# Sourced by each script here. Installs every package at once, so that none changes under a running compiler.
source "$(dirname "${BASH_SOURCE[0]}")/../tests/tools/setup.sh"
cd "$root"
need ci tests packaging
large_heap=--param=ggc-min-heapsize=1000000  # see meson.build
