import { isRegExp } from 'node:util/types'
import type { SerdePair, SerdeResolver } from '#common'
import { anchorPattern } from '#common'
import { createSerdeConfigError, describeType, requireOptions, requireSerde } from './errors.ts'

function validateSerdePair(serdes: SerdePair, owner: string): SerdePair {
  requireOptions(serdes, ['key', 'value'], owner)
  if (serdes.key !== undefined) requireSerde(serdes.key, `${owner}: key`)
  if (serdes.value !== undefined) requireSerde(serdes.value, `${owner}: value`)
  return { ...serdes }
}

function bindOnce(bindings: Map<string, SerdePair>, kind: string, name: string, serdes: SerdePair): void {
  if (typeof name !== 'string' || name === '') {
    throw createSerdeConfigError(
      `A ${kind} to bind serdes to needs a name, not ${name === '' ? 'an empty string' : describeType(name)}.`,
    )
  }
  if (bindings.has(name)) throw createSerdeConfigError(`The ${kind} "${name}" already has serdes. Bind it only once.`)
  bindings.set(name, validateSerdePair(serdes, `The binding of ${kind} "${name}"`))
}

function selectFirstSerdes(candidates: (SerdePair | undefined)[]): SerdePair {
  return { key: candidates.find((pair) => pair?.key)?.key, value: candidates.find((pair) => pair?.value)?.value }
}

/**
 * Supplies serdes to the sources, sinks and stores that have none of their own. Pass it as `serdes` in the config. The
 * key serde and the value serde are looked up separately: first by name, then by the first matching pattern, and then
 * in the defaults.
 *
 * @example
 * ```ts
 * import { SerdeRegistry, Serdes } from 'millrace/serdes'
 *
 * const serdes = new SerdeRegistry({ key: Serdes.string })
 *   .bindTopic('payments', { value: Serdes.long })
 *   .bindTopic(/audit-.+/, { value: Serdes.json() })
 *   .bindStore('totals', { value: Serdes.long })
 * ```
 */
export class SerdeRegistry implements SerdeResolver {
  private readonly defaults: SerdePair
  private readonly topics = new Map<string, SerdePair>()
  private readonly patterns: { readonly pattern: RegExp; readonly serdes: SerdePair }[] = []
  private readonly stores = new Map<string, SerdePair>()

  /** @param defaults - The serdes for every topic and store that has no binding. */
  constructor(defaults: SerdePair = {}) {
    this.defaults = validateSerdePair(defaults, 'SerdeRegistry')
  }

  /** Binds serdes to one topic, or to all topics whose whole name matches the pattern. */
  bindTopic(topic: string | RegExp, serdes: SerdePair): this {
    if (isRegExp(topic)) {
      this.patterns.push({
        pattern: anchorPattern(topic),
        serdes: validateSerdePair(serdes, `The binding of ${topic}`),
      })
    } else bindOnce(this.topics, 'topic', topic, serdes)
    return this
  }

  /** Binds serdes to a store. */
  bindStore(store: string, serdes: SerdePair): this {
    bindOnce(this.stores, 'store', store, serdes)
    return this
  }

  /** Returns the serdes that apply to a topic. */
  forTopic(topic: string): SerdePair {
    const matching = this.patterns.filter(({ pattern }) => pattern.test(topic)).map(({ serdes }) => serdes)
    return selectFirstSerdes([this.topics.get(topic), ...matching, this.defaults])
  }

  /** Returns the serdes that apply to a store. */
  forStore(store: string): SerdePair {
    return selectFirstSerdes([this.stores.get(store), this.defaults])
  }

  /** Returns the default serdes, and whether a binding could override them once the topic's name is known. */
  forUnknownTopic(): SerdePair & { readonly hasTopicBindings: boolean } {
    return { ...this.defaults, hasTopicBindings: this.topics.size + this.patterns.length > 0 }
  }
}
