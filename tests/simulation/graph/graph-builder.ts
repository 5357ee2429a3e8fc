import type { Serde } from 'millrace'
import { Serdes } from 'millrace/serdes'
import { json } from '../events.ts'
import type { Random } from '../random.ts'
import type { Shape, Step, StepSpec } from './step.ts'

/** Adds one step to a graph, and any that it needs before it. */
export type Operator = (graph: GraphBuilder) => Omit<StepSpec, 'operator'>

/** Operators by name. */
export type Operators = Readonly<Record<string, Operator>>

type ShapePredicate = (shape: Shape) => boolean

/** Each key is in one task, and the DSL requires no repartition. */
export const isKeyed: ShapePredicate = ({ placement, rekeyed }) => placement !== 'scattered' && !rekeyed

/** Can be joined with any other such flow. */
export const isStandard: ShapePredicate = ({ placement, rekeyed, byPattern }) =>
  placement === 'standard' && !rekeyed && !byPattern

/** Each key is in one task. */
export const isPartitionedByKey: ShapePredicate = ({ placement }) => placement !== 'scattered'

/** The key and value serdes of most topics and stores. */
export const SERDES: readonly [Serde<string>, Serde<any>] = [Serdes.string, json]

/** Builds a random graph step by step. */
export class GraphBuilder {
  readonly random: Random
  /** The partition count of every input topic. */
  readonly partitions: number
  /** Whether callbacks may throw, and whether calls may be asynchronous. */
  private readonly callbackModes: { readonly throwing: boolean; readonly waiting: boolean }
  private readonly operators: Operators
  readonly steps: Step[] = []
  private explicitParent: Step | undefined

  constructor(
    random: Random,
    partitions: number,
    callbackModes: { readonly throwing: boolean; readonly waiting: boolean },
    operators: Operators,
  ) {
    this.random = random
    this.partitions = partitions
    this.callbackModes = callbackModes
    this.operators = operators
  }

  /** The name of the step under construction. Valid once its parents have been added. */
  get name(): string {
    return `s${this.steps.length}`
  }

  /** The shape of a flow that comes from an input topic. */
  createStandardShape(kind: Shape['kind']): Shape {
    return { kind, placement: 'standard', tasks: this.partitions }
  }

  /** Adds a step for `operator`, as a child of `parent` if that is set. */
  add(operator: string, parent?: Step): Step {
    this.explicitParent = parent
    const spec = this.operators[operator]!(this)
    const inherits = spec.via !== 'repartition' && spec.parents.some(({ shape }) => shape.byPattern)
    const byPattern = spec.topics ? !!spec.shape.byPattern : inherits
    const step = { ...spec, shape: { ...spec.shape, byPattern }, operator, name: this.name }
    this.steps.push(step)
    return step
  }

  pickStream(predicate: ShapePredicate = () => true): Step {
    return this.find(
      'stream',
      predicate,
      this.callbackModes.waiting ? ['stream', 'stream', 'mapValuesAsync'] : ['stream'],
    )
  }

  pickTable(predicate: ShapePredicate = () => true): Step {
    return this.find('table', predicate, ['table', 'table', 'toTable', 'aggregate'])
  }

  /** Picks a step that matches `predicate`, preferring the latest. Otherwise adds `operators` until one matches. */
  find(kind: Shape['kind'], predicate: ShapePredicate, operators: readonly string[]): Step {
    const explicitParent = this.explicitParent
    this.explicitParent = undefined
    if (explicitParent) return explicitParent
    const candidates = this.steps.filter(({ shape }) => shape.kind === kind && predicate(shape))
    if (candidates.length > 0 && this.random.chance(0.9)) {
      return this.random.chance(0.5) ? candidates.at(-1)! : this.random.pick(candidates)
    }
    for (;;) {
      const step = this.add(this.random.pick(operators))
      if (predicate(step.shape)) return step
    }
  }

  /** Whether a callback throws for some events. */
  pickThrows(): boolean {
    return this.callbackModes.throwing && this.random.chance(0.5)
  }

  /** Picks a processor's call mode. The synchronous run ignores it. */
  pickCallMode(): { readonly async: boolean; readonly concurrent: boolean } {
    const mode = this.callbackModes.waiting ? this.random.pick(['sync', 'async', 'concurrent', 'concurrent']) : 'sync'
    return { async: mode === 'async', concurrent: mode === 'concurrent' }
  }
}
