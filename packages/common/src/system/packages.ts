import { createRequire } from 'node:module'

/**
 * Creates a `require` that bundlers ignore, for addons and other packages that stay in node_modules. Pass
 * `import.meta.url`, which a CommonJS bundle leaves undefined.
 */
export function requireFrom(moduleUrl: string | undefined): NodeJS.Require {
  return createRequire(moduleUrl ?? __filename)
}
