# Shared setup functions, which return early if their result is up to date. Progress goes to standard error.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE="$ROOT/.cache"
BIN="$ROOT/node_modules/.bin"
mkdir -p "$CACHE"

print_message() { printf '%s\n' "$*" >&2; }

# In packageManager or devEngines, the version would make a user's pnpm download ours to build a git install, which
# fails behind a mirror without signatures. So it is in config, and turbo.json has turbo infer pnpm from the lockfile.
pnpm() { npx --yes "pnpm@$(node -p "require(process.argv[1]).config.pnpm" "$ROOT/package.json")" "$@"; }

can_install_packages() { [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; }

# Installs Debian packages when root; otherwise prints the command and fails.
install_system_packages() {
  if can_install_packages; then
    print_message "Installing $*"
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"; } >/dev/null
  else
    print_message "System packages are missing. Install them (these are Debian's names), then run this again:"
    print_message "  sudo apt-get install -y $*"
    return 1
  fi
}

has_header() { cc -E - <<<"#include <$1>" >/dev/null 2>&1; }

# Prints the missing Debian packages that compiling the Kafka addon requires. A prebuilt addon requires none.
list_missing_build_packages() {
  { command -v c++ && command -v make; } >/dev/null || echo build-essential
  command -v python3 >/dev/null || echo python3
  has_header openssl/ssl.h || echo libssl-dev
  has_header zlib.h || echo zlib1g-dev
  has_header zstd.h || echo libzstd-dev
  has_header curl/curl.h || echo libcurl4-openssl-dev
}

can_load_kafka_addon() { (cd "$ROOT" && node -e "require('@confluentinc/kafka-javascript')" 2>/dev/null); }

# Runs a command while holding this checkout's setup lock. macOS has no flock, so it runs without the lock there.
run_with_lock() (
  exec 8>"$CACHE/setup.lock"
  if command -v flock >/dev/null; then flock 8; fi
  "$@"
)

# Prints the description $1 and progress dots while running a command. The command's log is printed only on failure.
run_with_progress() {
  local description=$1 log="$CACHE/install.log" started=$SECONDS progress_pid status=0
  shift
  printf '%s' "$description" >&2
  { while sleep 10 2>/dev/null; do printf . >&2; done; } >/dev/null 8>&- &
  progress_pid=$!
  (cd "$ROOT" && "$@") >"$log" 2>&1 || status=$?
  kill "$progress_pid" 2>/dev/null && wait "$progress_pid" 2>/dev/null || true
  print_message " $((SECONDS - started)) s"
  [ $status = 0 ] || { tail -n 40 "$log" >&2; print_message "The whole log is $log."; }
  return $status
}

install_packages() { pnpm install --frozen-lockfile --ignore-scripts; }

# The rebuild compiles the addon if an earlier install_packages skipped it.
install_packages_with_addon() {
  pnpm install --frozen-lockfile && { can_load_kafka_addon || pnpm rebuild @confluentinc/kafka-javascript; } && can_load_kafka_addon
}

# With --no-kafka-addon, skips the Kafka client's addon, which can take minutes to compile.
install_dependencies() {
  local stamp="$ROOT/node_modules/.millrace-installed" expected missing
  expected="$(node --version) $(cksum <"$ROOT/pnpm-lock.yaml")"
  if grep -qsxF "$expected" "$stamp"; then return 0; fi
  if [ "${1:-}" = --no-kafka-addon ]; then
    if grep -qsxF "$expected" "$stamp-no-addon"; then return 0; fi
    run_with_progress "Installing dependencies" install_packages && echo "$expected" >"$stamp-no-addon"
    return
  fi
  missing=$(list_missing_build_packages)
  if [ -n "$missing" ] && can_install_packages && install_system_packages $missing; then missing=; fi
  # The Kafka client is compiled only if no prebuilt binary is available. Linked to the system's libraries, it downloads
  # nothing. If one of them is missing it would silently lack TLS or a codec, so it then downloads its own.
  [ -n "$missing" ] || export CKJS_LINKING=dynamic
  if run_with_progress "Installing dependencies, which takes minutes if the Kafka addon has to be compiled" install_packages_with_addon; then
    echo "$expected" >"$stamp"
    return
  fi
  print_message "The installation failed; see above and docs/installing.md."
  if [ -n "$missing" ]; then
    # A partly configured build would cache the missing headers.
    rm -rf "$ROOT/node_modules"
    install_system_packages $missing || true
  fi
  return 1
}

build_if_stale() {
  if [ ! -d "$ROOT/dist" ] || [ -n "$(find "$ROOT"/packages/*/src "$ROOT/packages/console/page" -newer "$ROOT/dist" -print -quit)" ]; then
    node "$ROOT/scripts/lib/build-dist.mjs"
  fi
}

ensure_installed() { run_with_lock install_dependencies "$@"; }

ensure_built() { ensure_installed "$@" && run_with_lock build_if_stale; }
