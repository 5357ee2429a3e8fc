import { join } from 'node:path'
import { getErrorMessage } from '#common'
import { readTextFile } from '../input/text-file.ts'
import { parsePropertiesDocuments } from './documents.ts'
import { parseList } from './property.ts'

const MAX_DEPTH = 20
const MAX_REPLACEMENTS = 1000
const MAX_LENGTH = 2 ** 20

/** Creates the error for a setting. `problem` is the text that follows the setting's key. */
type ErrorFactory = (problem: string) => Error

/** Substitutes the variables in a config file's values. */
export class VariableResolver {
  private readonly env: NodeJS.ProcessEnv
  private readonly getSetting: (key: string) => string | undefined
  private readonly isFramework: boolean
  private replacementCount = 0

  /** `getSetting` resolves references to the file's settings. With `isFramework`, any name may have a default. */
  constructor(
    env: NodeJS.ProcessEnv,
    getSetting: (key: string) => string | undefined = () => undefined,
    isFramework = false,
  ) {
    this.env = env
    this.getSetting = getSetting
    this.isFramework = isFramework
  }

  /** Replaces `${env:NAME}`, `${NAME}`, `${NAME:default}` and config provider references. `$${` escapes `${`. */
  resolve(text: string, createError: ErrorFactory): string {
    this.replacementCount = 0
    return this.expand(text, createError, 0)
  }

  /** Returns `text` unchanged if unresolvable, since user code may interpret `${…}`. `${env:…}` still throws. */
  resolveIfPossible(text: string, createError: ErrorFactory): string {
    try {
      return this.resolve(text, createError)
    } catch (error) {
      if (text.includes('${env:')) throw error
      return text
    }
  }

  private expand(text: string, createError: ErrorFactory, depth: number): string {
    let [result, startIndex] = ['', 0]
    for (let start = text.indexOf('${'); start >= 0; start = text.indexOf('${', startIndex)) {
      const end = findClosingBrace(text, start + 2)
      if (end < 0) break
      if (depth > MAX_DEPTH || ++this.replacementCount > MAX_REPLACEMENTS || result.length > MAX_LENGTH) {
        throw createError('has circular variable references, or exceeds the substitution limits.')
      }
      // Spring would pass the reference to Kafka unresolved, and older versions would keep the backslash.
      if (this.isFramework && text[start - 1] === '\\') {
        throw createError(
          'has a backslash before "${". Remove it to resolve the reference, or write "$${" for the text.',
        )
      }
      const isEscaped = start > startIndex && text[start - 1] === '$'
      result += text.slice(startIndex, start)
      result += isEscaped
        ? text.slice(start + 1, end + 1)
        : this.evaluateExpression(text.slice(start + 2, end), createError, depth + 1)
      startIndex = end + 1
    }
    return result + text.slice(startIndex)
  }

  private evaluateExpression(expression: string, createError: ErrorFactory, depth: number): string {
    const [, name, rest] = /^([\w.-]{1,200})(?::(.*))?$/s.exec(expression) ?? []
    if (name === undefined)
      throw createError('has an invalid variable name after "${". For a literal "${", write "$${".')
    const isProvider = name === 'env' || parseList(this.getSetting('config.providers')).includes(name)
    if (rest !== undefined && isProvider) return this.resolveProviderReference(name, rest, createError)
    if (rest !== undefined && !this.isFramework && /^[a-z]\w*$/.test(name)) {
      throw createError('uses a config provider other than "env", which "config.providers" does not name.')
    }
    if (/^(file|dir|directory)$/.test(name) && rest?.includes(':')) {
      throw createError(`uses the config provider "${name}", which "config.providers" does not name.`)
    }
    // Spring and Quarkus also look for kafka.user as KAFKA_USER.
    const envValue = this.getEnvVariable(name) ?? this.getEnvVariable(name.replace(/[.-]/g, '_').toUpperCase())
    if (envValue !== undefined) return envValue
    // The shell's form of a default is ${NAME:-default}, but ${NAME:-1} is a negative number.
    const text = this.getSetting(name) ?? (this.isFramework ? rest : rest?.replace(/^-(?!\d+$)/, ''))
    if (text !== undefined) return this.expand(text, createError, depth)
    // Other text between the braces may be part of a password.
    const displayedName = /^[A-Z][A-Z\d_]*$|^[a-z][a-z\d-]*(\.[a-z\d-]+)+$/.test(name) ? ` ${name}` : ''
    throw createError(
      `needs the environment variable${displayedName}, which is not set. For the text "\${", write "$\${".`,
    )
  }

  private resolveProviderReference(provider: string, reference: string, createError: ErrorFactory): string {
    const className = this.getSetting(`config.providers.${provider}.class`) ?? 'EnvVarConfigProvider'
    const kind = /\b(EnvVar|File|Directory)ConfigProvider$/.exec(className)?.[1]
    if (!kind) throw createError("uses a config provider that is not one of Kafka's own. Use an environment variable.")
    const index = reference.lastIndexOf(':')
    const [path, key] = [reference.slice(0, Math.max(index, 0)), reference.slice(index + 1)]
    if (kind === 'EnvVar') {
      const envValue = this.getEnvVariable(path === '' ? key : reference)
      if (envValue === undefined) throw createError(`needs the environment variable ${path || key}, which is not set.`)
      return envValue
    }
    let text: string
    try {
      text = readTextFile(kind === 'File' ? path : join(path, key))
    } catch (error) {
      throw createError(`needs ${getErrorMessage(error)}`)
    }
    if (kind === 'Directory') return text.trim()
    const entry = parsePropertiesDocuments(path, text)
      .flat()
      .findLast((candidate) => candidate.key === key)
    if (!entry) throw createError(`needs the setting ${key}, which ${path} lacks.`)
    return entry.text
  }

  private getEnvVariable(name: string): string | undefined {
    return Object.hasOwn(this.env, name) ? this.env[name] : undefined
  }
}

function findClosingBrace(text: string, startIndex: number): number {
  for (let index = startIndex, braceDepth = 1; index < text.length; index++) {
    if (text[index] === '{') braceDepth++
    if (text[index] === '}' && --braceDepth === 0) return index
  }
  return -1
}
