import type * as TsxCjs from 'tsx/cjs/api'
import type * as TsxEsm from 'tsx/esm/api'
import { requireFrom } from '#common'
import { importOptionalPackage } from '../optional-packages.ts'

let isEnabled = false

/** Registers the TypeScript loaders, such that a user's module and the command share one copy of Millrace. */
export async function enableTypeScript(): Promise<void> {
  if (isEnabled) return
  isEnabled = true
  const esm = await importOptionalPackage<typeof TsxEsm>('tsx/esm/api', 'A TypeScript module')
  const cjs = await importOptionalPackage<typeof TsxCjs>('tsx/cjs/api', 'A TypeScript module')
  const { extensions } = requireFrom(import.meta.url)
  const loadNatively = extensions['.js']!
  esm.register()
  cjs.register()
  // For a CommonJS project, tsx would compile every ES module that it requires into a second copy.
  const compile = extensions['.js']!
  extensions['.js'] = (module, file) => (file.endsWith('.js') ? loadNatively : compile)(module, file)
}
