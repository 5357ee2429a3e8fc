import { statSync } from 'node:fs'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { getErrorMessage, isObject, requireFrom } from '#common'
import type { StreamsConfig, Topology, TopologyDescription } from '#core'
import { isTopology } from '#core/internal'
import { CommandError } from '../errors.ts'
import type { SplitOptions } from '../savepoints/key-router.ts'
import { enableTypeScript } from './typescript.ts'

/** What a user's module exports. */
export interface Application {
  readonly topology: Topology
  /** The export `config`, which can contain non-serializable values: serdes, handlers, a logger. */
  readonly config: Partial<StreamsConfig>
  /** The export `split`, which `millrace savepoint restore` validates. */
  readonly split?: SplitOptions | undefined
}

/** Whether `path` has a JavaScript or TypeScript extension. */
export function isModulePath(path: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/i.test(path)
}

/** Throws unless `path` is a JavaScript or TypeScript file. */
export function checkModulePath(path: string): void {
  const createError = (message: string): Error => new CommandError('INVALID_MODULE', `${path}: ${message}`)
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats?.isFile())
    throw createError(stats ? 'this is not a file. Name the module itself.' : 'there is no such file.')
  if (!isModulePath(path)) throw createError('this command needs a JavaScript or TypeScript module.')
}

/** Imports a module and resolves its export `topology` or its default export. Either may be a function, or async. */
export async function loadApplication(path: string): Promise<Application> {
  const throwModuleError = (message: string, cause?: unknown): never => {
    throw new CommandError('INVALID_MODULE', `${path}: ${message}`, { cause })
  }
  const runStep = async (failureMessage: string, step: () => unknown): Promise<any> => {
    try {
      return await step()
    } catch (error) {
      return throwModuleError(`${failureMessage}: ${getErrorMessage(error)}`, error)
    }
  }
  checkModulePath(path)

  const moduleNamespace = await runStep('it cannot be loaded', () => importModule(path))
  // The exports of a CommonJS module are exposed as its default export.
  const moduleExports =
    isObject(moduleNamespace.default) && !isTopology(moduleNamespace.default)
      ? { ...moduleNamespace.default, ...moduleNamespace }
      : moduleNamespace
  const candidate = moduleExports.topology ?? moduleNamespace.default?.default ?? moduleNamespace.default
  const callIfFunction = (value: unknown): unknown => (typeof value === 'function' ? value() : value)
  const topology = await runStep('building the topology failed', () => callIfFunction(candidate))
  if (!isTopology(topology)) throwModuleError(describeMissingTopology(topology, Object.keys(moduleExports)))
  const config = await runStep('its export "config" failed', () => callIfFunction(moduleExports.config ?? {}))
  if (!isObject(config))
    throwModuleError('its export "config" must be an object of settings, or a function that returns one.')
  return { topology, config, split: moduleExports.split }
}

/** Describes a module's topology, with the serdes and the application id of its config. */
export function describeApplication({ topology, config }: Application, applicationId?: string): TopologyDescription {
  const { serdes, numStandbyReplicas, assignmentUnit } = config
  return topology.describe({
    applicationId: applicationId ?? config.applicationId,
    serdes,
    numStandbyReplicas,
    assignmentUnit,
  })
}

/** Imports a module, with TypeScript if it needs that. */
export async function importModule(path: string): Promise<unknown> {
  if (!/\.[cm]?js$/i.test(path)) await enableTypeScript()
  // Through import(), Node gives a .cts file a require() that cannot load ES modules.
  if (/\.cts$/i.test(path)) return { default: requireFrom(import.meta.url)(resolve(path)) }
  return import(pathToFileURL(resolve(path)).href)
}

function describeMissingTopology(exportedValue: any, exportNames: readonly string[]): string {
  if (typeof exportedValue?.build === 'function')
    return 'it exports a builder. Export the result of its build() method.'
  return (
    'its default export, or its export "topology", must be a Topology or a function that returns one. ' +
    `It exports ${exportNames.join(', ') || 'nothing'}.`
  )
}
