import { ConfigError, type Deserializer, RecordHeaders } from '#common'
import type { RawRecord } from '#kafka'
import type { LoaderConfig } from './config.ts'

/** Deserializes either the keys or the values of one topic. */
class FieldDecoder<T> {
  private readonly deserializer: Deserializer<T>
  private readonly context: { topic: string; isKey: boolean; headers: RecordHeaders }

  constructor(deserializer: Deserializer<T>, topic: string, isKey: boolean) {
    this.deserializer = deserializer
    this.context = { topic, isKey, headers: RecordHeaders.empty }
  }

  /** Returns a promise if the deserializer must fetch data first. */
  ready(bytes: Buffer | null, { headers }: RawRecord, signal: AbortSignal): Promise<void> | undefined {
    if (bytes === null || !this.deserializer.ready) return undefined
    const { topic, isKey } = this.context
    return this.deserializer.ready(bytes, { topic, isKey, signal, headers: headers ?? RecordHeaders.empty })
  }

  decode(bytes: Buffer | null, { headers }: RawRecord): T | null {
    if (bytes === null) return null
    this.context.headers = headers ?? RecordHeaders.empty
    return this.deserializer.deserialize(bytes, this.context) ?? null
  }
}

/** Both decoders of a topic. */
export interface TopicDecoder<K, V> {
  readonly key: FieldDecoder<K>
  readonly value: FieldDecoder<V>
}

/** Resolves the deserializers of `topic`. Throws if one is missing. */
export function createTopicDecoder<K, V>(config: LoaderConfig<K, V>, topic: string): TopicDecoder<K, V> {
  const topicSerdes = config.serdes?.forTopic(topic)
  return {
    key: new FieldDecoder(
      config.keyDeserializer ?? topicSerdes?.key ?? throwMissingDeserializer('key', topic),
      topic,
      true,
    ),
    value: new FieldDecoder(
      config.valueDeserializer ?? topicSerdes?.value ?? throwMissingDeserializer('value', topic),
      topic,
      false,
    ),
  }
}

/** Throws if `config` alone shows that a topic has no deserializer. */
export function checkDeserializers<K, V>(config: LoaderConfig<K, V>): void {
  if (Array.isArray(config.topics)) {
    for (const topic of config.topics) createTopicDecoder(config, topic)
    return
  }
  const fallback = config.serdes?.forUnknownTopic()
  if (fallback?.hasTopicBindings) return
  if (!(config.keyDeserializer ?? fallback?.key)) throwMissingDeserializer('key')
  if (!(config.valueDeserializer ?? fallback?.value)) throwMissingDeserializer('value')
}

function throwMissingDeserializer(field: 'key' | 'value', topic?: string): never {
  const hint = `Set "${field}Deserializer", or bind the topic in "serdes".`
  throw new ConfigError('MISSING_SERDE', `The loader has no deserializer for ${field}s. ${hint}`, { topic })
}
