import type { NodeDescription } from '#core'
import type { StoreSummary, TopologySummary } from '../input/topology-summary.ts'
import { replaceControlCharacters } from '../text-format.ts'

/** The kind of topology element that a shape represents. */
export type ShapeKind = NodeDescription['kind'] | 'topic' | 'internalTopic' | 'store'

/** A diagram node. `id` is generated, so only `lines` needs escaping. */
export interface Shape {
  readonly id: string
  readonly kind: ShapeKind
  readonly lines: readonly string[]
}

/** A directed edge: record flow, or with `isStateLink` a connection to a store or its changelog. */
export interface Link {
  readonly from: string
  readonly to: string
  readonly isStateLink: boolean
}

/** The cluster of shapes for one sub-topology. */
export interface Group {
  readonly id: string
  readonly title: string
  readonly global: boolean
  readonly shapes: readonly Shape[]
}

/** A format-independent graph of a topology. */
export interface Diagram {
  readonly groups: readonly Group[]
  /** The topics, which belong to no sub-topology. */
  readonly topicShapes: readonly Shape[]
  readonly links: readonly Link[]
}

/** The fill and stroke colors of each kind, shared by all formats. */
export const COLORS: Readonly<Record<ShapeKind, readonly [string, string]>> = {
  topic: ['#fff3cd', '#a07800'],
  internalTopic: ['#fffbeb', '#a07800'],
  source: ['#d9f0dc', '#2e7d3a'],
  processor: ['#dbeafe', '#2b5fad'],
  sink: ['#fde0dc', '#b5473a'],
  store: ['#ebe0fa', '#6f42b5'],
}

/** Builds the diagram of the sub-topologies with their nodes and stores, and of the topics and changelogs. */
export function buildDiagram(summary: TopologySummary): Diagram {
  const ids = new Map<string, string>()
  const getShapeId = (namespace: string, name: string): string => {
    const key = `${namespace}:${name}`
    if (!ids.has(key)) ids.set(key, `n${ids.size}`)
    return ids.get(key)!
  }
  const createShape = (id: string, kind: ShapeKind, ...lines: string[]): Shape => ({
    id,
    kind,
    lines: lines.map(replaceControlCharacters),
  })
  const topicShapes = new Map<string, Shape>()
  const addTopic = (kind: ShapeKind, name: string, annotation?: string, key = name): string => {
    const id = getShapeId(annotation ?? 'topic', key)
    topicShapes.set(
      id,
      annotation && !name.endsWith(`-${annotation}`)
        ? createShape(id, kind, name, annotation)
        : createShape(id, kind, name),
    )
    return id
  }
  const addNamedTopic = (name: string, internal: boolean): string =>
    internal ? addTopic('internalTopic', name, 'repartition') : addTopic('topic', name)
  const links: Link[] = []
  const addLink = (from: string, to: string, isStateLink = false): void => void links.push({ from, to, isStateLink })

  const drawNode = (node: NodeDescription): Shape => {
    const id = getShapeId('node', node.name)
    if (node.kind === 'source') {
      if (node.pattern !== undefined) addLink(addTopic('topic', node.pattern, 'pattern'), id)
      for (const name of node.topics ?? []) addLink(addNamedTopic(name, node.internal), id)
    }
    if (node.kind !== 'sink') for (const child of node.successors) addLink(id, getShapeId('node', child))
    else if (node.topic !== undefined) addLink(id, addNamedTopic(node.topic, node.internal))
    else addLink(id, addTopic('topic', node.extractor ?? '', 'chosen per record', node.name))
    return createShape(id, node.kind, node.name)
  }
  const drawStore = (store: StoreSummary): Shape => {
    const id = getShapeId('store', store.name)
    for (const processor of store.processors) addLink(getShapeId('node', processor), id, true)
    if (store.description?.changelog)
      addLink(id, addTopic('internalTopic', `${store.name}-changelog`, 'changelog'), true)
    return createShape(id, 'store', store.name, describeStore(store))
  }

  const groups = summary.blocks.map((block) => ({
    id: `cluster${block.id}`,
    title: `Sub-topology ${block.id}${block.global ? ' (global)' : ''}`,
    global: block.global,
    shapes: [...block.nodes.map(drawNode), ...summary.stores.filter((store) => store.block === block).map(drawStore)],
  }))
  return { groups, topicShapes: [...topicShapes.values()], links }
}

/** Names a store's kind, such as `window store`. */
export function describeStore({ description }: StoreSummary): string {
  if (!description) return 'store'
  const kind = `${description.kind === 'keyValue' ? 'key-value' : description.kind} store`
  if (description.role === 'readOnly') return `read-only ${kind}`
  return description.role === 'task' && !description.changelog ? `${kind}, not logged` : kind
}
