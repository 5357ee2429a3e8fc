import { ConfigError, MillraceError } from '#common'

/** Loads an optional dependency when it is first needed. */
export function loadDriver<T>(name: string, load: () => T): T {
  try {
    return load()
  } catch (cause) {
    if (cause instanceof MillraceError) throw cause
    const message = `This sink needs the package "${name}", which cannot be loaded. Install it: npm install ${name}`
    throw new ConfigError('MISSING_DRIVER', message, { cause })
  }
}
