# shellcheck shell=bash
# Sourced first by every script. It leaves the shell strict and at the root of the checkout.

set -euo pipefail
shopt -s inherit_errexit

script=$(realpath -- "$0")
cd "$(dirname -- "${BASH_SOURCE[0]}")/.."

# Lets one compiler cache serve every checkout, wherever it is.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

say() { printf '\n==> %s\n' "$*"; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# usage STATUS: prints the comment that opens the running script, and exits.
usage() {
  sed -n '2,/^$/s/^# \?//p' "$script" >&$(($1 ? 2 : 1))
  exit "$1"
}

[[ ${1-} != @(-h|--help) ]] || usage 0

have() { command -v "$1" >/dev/null; }

# show COMMAND...: prints a command as one would type it, and runs it.
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# build PRESET [TARGET]...
build() {
  if [[ $1 == current ]]; then
    CLEAVE_LIBRARIES=$(conda_environment current)
    export CLEAVE_LIBRARIES
  fi
  say "Building with the $1 preset"
  cmake --preset "$1" --log-level=WARNING
  cmake --build --preset "$1" --parallel "$(nproc)" ${2:+--target} "${@:2}"
}

# conda_environment NAME: prints the folder that holds the packages of scripts/packages/NAME.yaml,
# after installing them if this version of the file is new.
conda_environment() {
  local file=scripts/packages/$1.yaml cache=${XDG_CACHE_HOME:-$HOME/.cache}/cleave prefix
  prefix=$cache/$1-$(sha256sum <"$file" | cut -c 1-12)
  if [[ ! -e $prefix/.complete ]]; then
    have micromamba || fail "micromamba is needed to install $file"
    say "Installing $file into $prefix" >&2
    rm -rf -- "$prefix"
    micromamba create --yes --root-prefix "$cache/conda" --prefix "$prefix" \
      --override-channels --channel conda-forge --file "$file" >&2
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# await_daemon COMMAND...: returns once COMMAND, a health check, passes; gives up after 30 seconds.
await_daemon() {
  local deadline=$((SECONDS + 30))
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || fail "the daemon did not become healthy: $("$@" 2>&1)"
    sleep 0.1
  done
}

# run_steps PREFIX STEP...: calls the function PREFIX_STEP for each step, and prints its time.
run_steps() {
  local prefix=$1 step started
  shift
  for step; do declare -F "${prefix}_$step" >/dev/null || usage 2; done
  for step; do
    say "$prefix $step"
    started=$SECONDS
    "${prefix}_$step"
    echo "==> $prefix $step passed in $((SECONDS - started)) s"
  done
}

# install_packages LIST...: installs those Debian packages of scripts/packages/LIST.txt that are
# missing.
install_packages() {
  local list package missing=() sudo=()
  if ! have apt-get; then
    say "There is no apt here: install the equivalents of scripts/packages/ ($*) yourself"
    return
  fi
  for list; do
    for package in $(<"scripts/packages/$list.txt"); do
      [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>&1) == installed* ]] ||
        missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0
  say "Installing ${missing[*]}"
  if ((EUID)); then
    have sudo || fail "there is no sudo; as root, run: scripts/apt-install ${missing[*]}"
    sudo=(sudo)
  fi
  "${sudo[@]}" scripts/apt-install "${missing[@]}"
}
