import { ConfigError } from '#common'
import type { StreamsConfig } from '#core'
import { resolveConfig } from '#core/internal'
import { readConfigFile } from '../../config/read-config.ts'
import { addJavaNames } from '../../config/streams-settings.ts'
import { createUsageError } from '../../errors.ts'
import { type Application, loadApplication } from '../../input/module.ts'
import type { Command, Flags, Terminal } from './command.ts'

const MERGED_BY_KEY = ['client', 'consumer', 'producer', 'admin', 'topicConfig', 'custom'] as const

/** The options of every command that connects to Kafka. */
export const SETTINGS_OPTIONS: Command['options'] = {
  config: { type: 'string' },
  'application-id': { type: 'string' },
  'bootstrap-servers': { type: 'string' },
}

/** The `--help` text for `SETTINGS_OPTIONS`. */
export const SETTINGS_HELP = `  --config FILE              JSON, or Java's properties or YAML; it overrides the module's export "config"
  --application-id ID        overrides both
  --bootstrap-servers LIST   host:port, comma-separated; overrides both`

/** Loads a module and merges the config. Precedence: command-line options, the config file, the module's export. */
export async function loadConfiguredApplication(
  path: string,
  flags: Flags,
  terminal: Terminal,
): Promise<Application & { readonly config: StreamsConfig }> {
  const file = typeof flags.config === 'string' ? readConfigFile(flags.config) : { config: {}, unmapped: [] }
  for (const { message } of file.unmapped) terminal.warn(message)
  const application = await loadApplication(path)
  const [moduleConfig, fileConfig]: [Partial<StreamsConfig>, Partial<StreamsConfig>] = [application.config, file.config]
  const config: Record<string, unknown> = { ...moduleConfig, ...fileConfig }
  for (const key of MERGED_BY_KEY)
    if (moduleConfig[key] && fileConfig[key]) config[key] = { ...moduleConfig[key], ...fileConfig[key] }
  config.applicationId = flags['application-id'] ?? config.applicationId
  config.bootstrapServers = flags['bootstrap-servers'] ?? config.bootstrapServers

  const configHint = 'set it in the file of --config, or export it in "config" from the module'
  if (config.applicationId === undefined)
    throw createUsageError(`No application id: pass --application-id, ${configHint}.`)
  if (config.bootstrapServers === undefined && config.ports === undefined) {
    throw createUsageError(`No brokers: pass their address as --bootstrap-servers, ${configHint}.`)
  }
  const mergedConfig = config as unknown as StreamsConfig
  if (/\.(properties|ya?ml)$/i.test(String(flags.config))) validateWithJavaNames(mergedConfig)
  return { ...application, config: mergedConfig }
}

/** Validates `config` and adds Java's property names to errors, since the file does not use Millrace's keys. */
function validateWithJavaNames(config: StreamsConfig): void {
  try {
    resolveConfig({ logLevel: 'silent', ...config })
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error
    throw new ConfigError(error.code, addJavaNames(error.message), { cause: error })
  }
}
