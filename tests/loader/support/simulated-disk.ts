// Mock of node:fs/promises. It uses real files synchronously, so that a run on a manual clock is deterministic, and
// lets a test intercept each call.
import * as fs from 'node:fs'

export { constants } from 'node:fs'

/** Called before each operation. It may throw, or return a promise to stall the operation. */
export const disk: { before: (operation: string, path: string) => unknown } = { before: () => {} }

function operation<A extends unknown[], R>(name: string, implementation: (path: string, ...rest: A) => R) {
  return async (path: string, ...rest: A): Promise<R> => {
    await disk.before(name, path)
    return implementation(path, ...rest)
  }
}

export const access = operation('access', fs.accessSync)
export const mkdir = operation('mkdir', fs.mkdirSync)
export const readdir = operation('readdir', fs.readdirSync)
export const readFile = operation('readFile', fs.readFileSync)
export const rename = operation('rename', fs.renameSync)
export const rm = operation('rm', fs.rmSync)
export const stat = operation('stat', fs.statSync)

const append = operation('write', (_path, descriptor: number, text: string) => fs.writeSync(descriptor, text))
const sync = operation('sync', () => {})

export const open = operation('open', (path, flags: string) => {
  const descriptor = fs.openSync(path, flags)
  return { path, descriptor, sync: () => sync(path), close: async () => fs.closeSync(descriptor) }
})

/** Writes each chunk in two halves, so that a crash can cause a torn write. */
export async function writeFile(file: { path: string; descriptor: number }, contents: Iterable<string>): Promise<void> {
  for (const chunk of typeof contents === 'string' ? [contents] : contents) {
    await append(file.path, file.descriptor, chunk.slice(0, chunk.length >> 1))
    await append(file.path, file.descriptor, chunk.slice(chunk.length >> 1))
  }
}
