import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

const openPaths = new Set<string>()

function removeDirectory(path: string): void {
  rmSync(path, { recursive: true, force: true })
  openPaths.delete(path)
  if (openPaths.size === 0) process.off('SIGINT', handleInterrupt)
}

function handleInterrupt(): void {
  if (process.listenerCount('SIGINT') > 1) return
  for (const path of openPaths) removeDirectory(path)
  process.exit(130)
}

/** Creates a private directory for copies of a store. It is removed on disposal, and on a SIGINT that nothing else handles. */
export function createTemporaryDirectory(): Disposable & { readonly path: string } {
  const path = mkdtempSync(join(tmpdir(), 'millrace-store-'))
  if (openPaths.size === 0) process.on('SIGINT', handleInterrupt)
  openPaths.add(path)
  return { path, [Symbol.dispose]: () => removeDirectory(path) }
}
