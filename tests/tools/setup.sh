# Sourced by the scripts that build the project. Everything here writes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=${CONFORM_BUILD_DIR:-$root/.build}

# Installs whichever of these Debian packages are missing.
need() {
  if ! command -v dpkg-query >/dev/null; then
    echo "Not a Debian system; assuming the equivalents of these packages are installed: $*" >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing missing packages: ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs the packages that these files list.
need_listed() {
  need $(sed 's/#.*//' "$@" | sort -u)
}

# Configures the build directory, and again whenever the installed packages have changed what it can build.
configure() {
  local stamp=$build/packages.stamp installed
  installed=$( (dpkg-query -W 2>/dev/null || true) | cksum)
  if [ ! -f "$build/build.ninja" ] || ! grep -qs develop.ini "$build/meson-private/cmd_line.txt" ||
    [ "$(cat "$stamp" 2>/dev/null)" != "$installed" ]; then
    # Only a fresh configuration reads a native file, or looks again for a header that was missing.
    rm -rf "$build/meson-private"
    meson setup "$build" "$root" --native-file "$root/tests/tools/develop.ini" "$@" >&2
  fi
  echo "$installed" >"$stamp"
}

compile() {
  ninja -C "$build" -j "${CONFORM_JOBS:-$(nproc)}" "$@" >&2
}

# need_conda NAME PACKAGE...: installs conda-forge packages under .cache/NAME. Fails if it cannot.
need_conda() {
  local prefix=$root/.cache/$1
  shift
  [ ! -d "$prefix/conda-meta" ] || return 0
  command -v micromamba >/dev/null || { echo "micromamba is missing, so these cannot be installed: $*" >&2; return 1; }
  echo "Installing from conda-forge: $*" >&2
  micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@" >&2 || { rm -rf "$prefix"; return 1; }
}
