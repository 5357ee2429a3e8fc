import { createTopologyError, topologyValidator } from '#common'
import { checkFunctions } from '../graph/arguments.ts'
import type { StreamFlow } from '../graph/flows.ts'
import { type Branch, createSplitOperator, passThroughOperator } from '../operators/stateless.ts'
import { appendOperator } from '../wiring/streams.ts'
import { KStream } from './kstream.ts'
import type { Partitioned, Rekeyed } from './options.ts'

interface NamedBranch {
  readonly name: string
  readonly predicate: Branch['predicate']
}

/** Builds the branches of a split. `defaultBranch` or `noDefaultBranch` ends it and returns the streams by name. */
export class BranchedKStream<K, V, P extends Partitioned | Rekeyed, Names extends string = never> {
  readonly #flow: StreamFlow
  readonly #branches: NamedBranch[] = []

  constructor(flow: StreamFlow) {
    this.#flow = flow
  }

  /** Adds a branch for the records that match `predicate` and no earlier branch. */
  branch<Name extends string>(
    name: Name,
    predicate: (key: K, value: V) => boolean,
  ): BranchedKStream<K, V, P, Names | Name> {
    checkFunctions('branch', { predicate })
    this.#add(name, predicate)
    return this as BranchedKStream<K, V, P, any>
  }

  /** Ends the split with a branch for all other records. */
  defaultBranch<Name extends string>(name: Name): Record<Names | Name, KStream<K, V, P>> {
    this.#add(name, undefined)
    return this.noDefaultBranch() as Record<string, KStream<K, V, P>>
  }

  /** Ends the split. Records that match no branch are dropped. */
  noDefaultBranch(): Record<Names, KStream<K, V, P>> {
    const { graph } = this.#flow
    const branches = this.#branches.map((branch) => ({ ...branch, node: graph.createNumberedNode('branch') }))
    const split = appendOperator(this.#flow, 'split', createSplitOperator(branches))
    const streams = branches.map(({ name, node }) => [
      name,
      new KStream(appendOperator(split, node, passThroughOperator)),
    ])
    return Object.fromEntries(streams)
  }

  #add(name: string, predicate: Branch['predicate']): void {
    if (typeof name !== 'string') throw topologyValidator.createValueError("A branch's name", 'a string', name)
    if (this.#branches.some((branch) => branch.name === name)) {
      throw createTopologyError(`A split has two branches named "${name}".`)
    }
    this.#branches.push({ name, predicate })
  }
}
