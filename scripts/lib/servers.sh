# Shared by the scripts that start servers.

# Locks the file $1 until the calling shell exits. macOS has no flock, so no lock is acquired there.
acquire_lock() {
  mkdir -p "$(dirname "$1")"
  exec 9>"$1"
  if command -v flock >/dev/null; then flock 9; fi
}

# Prints a free port below the ephemeral range, so that no outgoing connection binds it during a restart.
find_free_port() {
  node -e '
    const tryRandomPort = () => {
      const port = 20000 + Math.floor(Math.random() * 12000)
      const server = require("node:net").createServer().once("error", tryRandomPort)
      server.listen(port, "127.0.0.1", () => server.close(() => console.log(String(port))))
    }
    tryRandomPort()'
}

ensure_java() {
  java -version >/dev/null 2>&1 || install_system_packages openjdk-25-jdk-headless
  local major
  major=$(java -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p')
  [ "${major:-0}" -ge 25 ] || { print_message "This server requires Java 25 or later; found Java $major."; return 1; }
}

# Prints the space-separated arguments of process $1, or nothing if it has exited.
get_command_line() { tr '\0' ' ' 2>/dev/null <"/proc/$1/cmdline" || ps -ww -o args= -p "$1" 2>/dev/null || true; }
