import { getErrorMessage } from '#common'
import { CommandError } from './errors.ts'

/**
 * Imports a large package that only some commands use. Bundlers do not follow a name in a variable, and an image may
 * have deleted the package.
 */
export async function importOptionalPackage<T>(name: string, purpose: string): Promise<T> {
  try {
    return await import(name)
  } catch (cause) {
    const message = `${purpose} needs the package ${name}, which cannot be loaded: ${getErrorMessage(cause)}`
    throw new CommandError('MISSING_TOOL', message, { cause })
  }
}
