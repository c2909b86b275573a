# Sourced from the repository's root. Checks the Node.js version, and defines `npm_install DIRECTORY PACKAGE...`.

node -e 'process.exit(parseInt(process.versions.node) >= 26 ? 0 : 1)' 2>/dev/null ||
  { echo "Node.js 26 or later is required." >&2; exit 1; }

npm_install() {
  local directory=$1
  shift
  [ "$(cat "$directory/installed" 2>/dev/null)" = "$*" ] && return
  mkdir -p "$directory"
  npm install --prefix "$directory" --no-audit --no-fund --loglevel error "$@" >&2
  echo "$*" >"$directory/installed"
}

# The servers under test are on loopback, where no proxy can reach them.
export no_proxy="localhost,127.0.0.1${no_proxy:+,$no_proxy}"
export NO_PROXY=$no_proxy
