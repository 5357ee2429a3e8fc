import type { BrokerConfig } from '../ports/connection-config.ts'
import type { Admin, ClientOptions, KafkaPorts } from '../ports/ports.ts'
import { ConfluentAdmin } from './admin.ts'
import type { ConnectionOptions } from './connection.ts'
import { DriverSelector } from './driver-selector.ts'
import { ReconnectingMembership } from './member/reconnecting-membership.ts'
import { ConfluentReader } from './reader/reader.ts'
import { Settings } from './settings.ts'
import { TokenSource } from './tokens.ts'
import { ConfluentWriter } from './writer/writer.ts'

/** The ports on Confluent's Kafka client. Throws a ConfigError for a setting that is unknown, invalid or reserved. */
export function createConfluentPorts(config: BrokerConfig): KafkaPorts {
  const settings = new Settings(config)
  const selector = new DriverSelector(config.reader)
  const tokens = config.oauthBearerProvider && new TokenSource(config.oauthBearerProvider)
  function extendOptions<T extends ClientOptions>(options: T): T & ConnectionOptions {
    selector.logFallback(options.logger)
    return { ...options, driver: selector.driver, tokens }
  }
  const admin = (options: ClientOptions): Promise<Admin> =>
    ConfluentAdmin.open(settings.getAdminSettings(options), extendOptions(options))
  return {
    admin,
    membership: (options) => ReconnectingMembership.open(settings.getMemberSettings(options), extendOptions(options)),
    reader: (options) =>
      ConfluentReader.open({ settings: settings.getReaderSettings(options), options: extendOptions(options) }, () =>
        admin(options),
      ),
    writer: (options) => ConfluentWriter.open(settings.getWriterSettings(options), extendOptions(options)),
  }
}
