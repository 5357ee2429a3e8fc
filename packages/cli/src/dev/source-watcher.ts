import { type FSWatcher, watch } from 'node:fs'
import { dirname, join, sep } from 'node:path'

// An editor saves a file in several operations, and a formatter or a checkout changes several files.
const DEBOUNCE_MS = 100
const SOURCE_FILE = /\.([cm]?[jt]s|[jt]sx|json)$/i

/** Watches source files through their directories, because an editor may replace a file instead of writing to it. */
export class SourceWatcher implements Disposable {
  /** Whether any source file in those directories counts, since a failed load may need a file that it has not found. */
  includesUnknownFiles = false
  private readonly paths = new Set<string>()
  private readonly watchers = new Map<string, FSWatcher>()
  private readonly onChange: () => void
  private timer: NodeJS.Timeout | undefined

  constructor(onChange: () => void) {
    this.onChange = onChange
  }

  /** Watches `path`, unless it belongs to an installed package. Throws if its directory cannot be watched. */
  add(path: string): void {
    if (path.includes(`${sep}node_modules${sep}`)) return
    this.paths.add(path)
    const directory = dirname(path)
    this.watchers.getOrInsertComputed(directory, () =>
      watch(directory, (_, name) => this.handleEvent(join(directory, name ?? ''))).on('error', () =>
        this.watchers.delete(directory),
      ),
    )
  }

  [Symbol.dispose](): void {
    clearTimeout(this.timer)
    for (const watcher of this.watchers.values()) watcher.close()
  }

  private handleEvent(path: string): void {
    if (!this.paths.has(path) && !(this.includesUnknownFiles && SOURCE_FILE.test(path))) return
    clearTimeout(this.timer)
    this.timer = setTimeout(this.onChange, DEBOUNCE_MS)
  }
}
