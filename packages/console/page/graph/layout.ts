import { Graph as DagreGraph, layout } from '@dagrejs/dagre'
import type { Edge, Graph, Vertex } from '../../src/model/application.ts'

export interface Size {
  readonly width: number
  readonly height: number
}

interface Point {
  readonly x: number
  readonly y: number
}

export interface Box extends Size {
  readonly left: number
  readonly top: number
}

/** The position of everything in a graph, in unscaled pixels. */
export interface Layout extends Size {
  readonly vertices: readonly { readonly vertex: Vertex; readonly box: Box }[]
  readonly groups: readonly { readonly title: string; readonly box: Box }[]
  readonly edges: readonly { readonly edge: Edge; readonly path: string }[]
}

type Direction = 'TB' | 'LR'

const NODE_SIZE: Size = { width: 224, height: 66 }
const RESOURCE_SIZE: Size = { width: 188, height: 46 }
const MARGIN = 20
// Curves leave and enter a vertex at a right angle, over at least this distance.
const STUB_LENGTH = 8

const toBox = ({ x, y, width, height }: Point & Size): Box => ({
  left: x - width / 2,
  top: y - height / 2,
  width,
  height,
})

/** Connects the facing sides of two boxes with curves through the waypoints of the layout. */
function createPath(from: Point & Size, to: Point & Size, waypoints: readonly Point[], direction: Direction): string {
  const [axis, extent] = direction === 'TB' ? (['y', 'height'] as const) : (['x', 'width'] as const)
  const sign = Math.sign(to[axis] - from[axis])
  const move = (point: Point, distance: number): Point => ({ x: point.x, y: point.y, [axis]: point[axis] + distance })
  const format = ({ x, y }: Point): string => `${x.toFixed(1)} ${y.toFixed(1)}`
  const start = move(from, (sign * from[extent]) / 2)
  const end = move(to, (-sign * to[extent]) / 2)
  // Only an edge that passes other vertices needs its waypoints.
  const points = [start, ...(waypoints.length > 3 ? waypoints.slice(1, -1) : []), move(end, -sign * STUB_LENGTH)]
  const curves = points.slice(1).map((point, index) => {
    const halfDistance = (point[axis] - points[index]![axis]) / 2
    return `C${format(move(points[index]!, halfDistance))} ${format(move(point, -halfDistance))} ${format(point)}`
  })
  return `M${format(start)}${curves.join('')}L${format(end)}`
}

function computeDirectedLayout({ groups, vertices, edges }: Graph, direction: Direction): Layout {
  const graph = new DagreGraph<any, any, any>({ compound: true })
  graph.setGraph({
    rankdir: direction,
    nodesep: 20,
    edgesep: 16,
    ranksep: direction === 'TB' ? 32 : 44,
    marginx: MARGIN,
    marginy: MARGIN,
  })
  for (const { id } of groups) graph.setNode(`group:${id}`, {})
  for (const { id, kind, group } of vertices) {
    graph.setNode(id, { ...(kind === 'store' || kind === 'topic' ? RESOURCE_SIZE : NODE_SIZE) })
    if (group !== undefined) graph.setParent(id, `group:${group}`)
  }
  for (const { from, to, isStoreAccess } of edges) graph.setEdge(from, to, { weight: isStoreAccess ? 1 : 4 })
  layout(graph)
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    vertices: vertices.map((vertex) => ({ vertex, box: toBox(graph.node(vertex.id)) })),
    groups: groups.map(({ id, title }) => ({ title, box: toBox(graph.node(`group:${id}`)) })),
    edges: edges.map((edge) => ({
      edge,
      path: createPath(graph.node(edge.from), graph.node(edge.to), graph.edge(edge.from, edge.to).points, direction),
    })),
  }
}

/** Returns the scale at which `content` fits into `viewport`. */
export function getFitScale(content: Size, viewport: Size): number {
  return Math.min(viewport.width / content.width, viewport.height / content.height)
}

/** Lays `graph` out from top to bottom or from left to right, whichever fits `viewport` at the larger scale. */
export function computeLayout(graph: Graph, viewport: Size): Layout {
  const [vertical, horizontal] = [computeDirectedLayout(graph, 'TB'), computeDirectedLayout(graph, 'LR')]
  return getFitScale(horizontal, viewport) > getFitScale(vertical, viewport) ? horizontal : vertical
}
