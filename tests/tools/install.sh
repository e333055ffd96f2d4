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

# use_node_tool NAME VERSION
use_node_tool() {
  local home=$cache/$1-$2
  if [[ ! -e $home/installed ]]; then
    echo "Installing $1 $2 into $home" >&2
    npm install --prefix "$home" --ignore-scripts --no-audit --no-fund --loglevel error "$1@$2"
    touch "$home/installed"
  fi
  PATH=$home/node_modules/.bin:$PATH
}
