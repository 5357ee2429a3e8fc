import type { Processor, Serde, SerdePair, SerdeResolver, StoreBuilder, StoreDescription } from '../src/index.ts'

/** A serde that describes itself by the given name. */
export function createSerde(name: string): Serde<string> {
  return { serialize: (text) => Buffer.from(text), deserialize: String, describe: () => ({ name }) }
}

export const stringSerde: Serde<string> = createSerde('string')

/** Supplies processors that do nothing. */
export const createNoopProcessor = (): Processor => ({ process(): void {} })

/** A builder that can be described but not opened, which building a topology must never try. */
export function createStoreBuilder(name: string, overrides: Partial<StoreDescription> = {}): StoreBuilder {
  return {
    name,
    describe: () => ({
      name,
      kind: 'keyValue',
      values: 'plain',
      persistent: true,
      changelog: { defaults: { 'cleanup.policy': 'compact' }, overrides: {} },
      keySerde: { name: 'string' },
      valueSerde: { name: 'string' },
      ...overrides,
    }),
    open(): never {
      throw new Error(`Store ${name} was opened.`)
    },
    queryView: () => undefined,
  }
}

/** Binds serdes by topic name, over defaults. */
export function createResolver(defaults: SerdePair, topics: Record<string, SerdePair> = {}): SerdeResolver {
  return {
    forTopic: (topic) => ({ ...defaults, ...topics[topic] }),
    forStore: () => defaults,
    forUnknownTopic: () => ({ ...defaults, hasTopicBindings: Object.keys(topics).length > 0 }),
  }
}
