# shellcheck shell=bash
# Installs pinned tools into the cache folder, once, and puts them on PATH. To be sourced.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/vpcward

# use_python_tools FILE: the packages of a requirements file. Other pins get another folder.
use_python_tools() {
  local home
  home=$cache/$(basename "$1" .txt)-$(cksum <"$1" | cut -d ' ' -f 1)
  if [[ ! -e $home/installed ]]; then
    echo "Installing $1 into $home" >&2
    python3 -m venv --clear "$home"
    "$home/bin/pip" install --quiet --disable-pip-version-check --requirement "$1"
    touch "$home/installed"
  fi
  PATH=$home/bin:$PATH
}

# use_node_tools PACKAGE@VERSION...: their programs go on PATH, and their modules on NODE_PATH.
use_node_tools() {
  local home
  home=$cache/node-$(cksum <<<"$*" | cut -d ' ' -f 1)
  if [[ ! -e $home/installed ]]; then
    echo "Installing $* into $home" >&2
    npm install --prefix "$home" --ignore-scripts --no-audit --no-fund --loglevel error "$@"
    touch "$home/installed"
  fi
  export NODE_PATH=$home/node_modules
  PATH=$home/node_modules/.bin:$PATH
}

# use_conda_tools PACKAGE=VERSION...: programs from conda-forge. Sets conda_home to their folder.
use_conda_tools() {
  conda_home=$cache/conda-$(cksum <<<"$*" | cut -d ' ' -f 1)
  if [[ ! -e $conda_home/installed ]]; then
    command -v micromamba >/dev/null || { echo "micromamba is needed to install $*" >&2 && return 2; }
    echo "Installing $* into $conda_home" >&2
    rm -rf "$conda_home"
    micromamba create --yes --quiet --prefix "$conda_home" --override-channels --channel conda-forge "$@" >&2
    touch "$conda_home/installed"
  fi
  PATH=$conda_home/bin:$PATH
}
