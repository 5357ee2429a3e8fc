import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { Graph, Vertex } from '../../src/model/application.ts'
import { Icon, IconButton } from '../components/icon.tsx'
import { createUpdateLink } from '../router.ts'
import { type Box, computeLayout, getFitScale, type Layout } from './layout.ts'

// Below this scale the text is too small to read, so a larger graph starts at PARTIAL_VIEW_SCALE with a part in view.
const READABLE_SCALE = 0.65
const PARTIAL_VIEW_SCALE = 0.85
const MIN_SCALE = 0.05
const MAX_SCALE = 1.6
const ZOOM_STEP = 1.25

interface GraphViewProps {
  readonly graph: Graph
  /** The vertex that is marked and scrolled into view. A vertex is a link that sets the query parameter `vertex`. */
  readonly selectedId?: string | undefined
  /** If set, all other vertices are dimmed. */
  readonly highlightedIds?: ReadonlySet<string> | undefined
  /** Renders what is below a vertex's name. Default: its caption. */
  readonly renderBody?: (vertex: Vertex) => ComponentChildren
}

const toStyle = ({ left, top, width, height }: Box): Record<string, string> => ({
  left: `${left}px`,
  top: `${top}px`,
  width: `${width}px`,
  height: `${height}px`,
})

/** The topology, with zoom, panning and a minimap. It fills its parent, which must be positioned. */
export function GraphView({ graph, selectedId, highlightedIds, renderBody }: GraphViewProps): JSX.Element {
  const layout = useMemo(
    () => computeLayout(graph, { width: innerWidth - 340, height: innerHeight - 140 }),
    [JSON.stringify(graph)],
  )
  const viewport = useRef<HTMLElement>(null)
  const canvas = useRef<HTMLDivElement>(null)
  const hasZoomed = useRef(false)
  const [scale, setScale] = useState(1)
  const [visibleBox, setVisibleBox] = useState<Box>()
  /** The point of the layout to scroll to once the new scale is rendered, and its position in the viewport. */
  const pendingAnchor = useRef<Parameters<typeof scrollToPoint> | undefined>(undefined)

  function getVisibleBox(): Box {
    const [outer, inner] = [viewport.current!.getBoundingClientRect(), canvas.current!.getBoundingClientRect()]
    const renderedScale = inner.width / layout.width
    const [left, top] = [(outer.left - inner.left) / renderedScale, (outer.top - inner.top) / renderedScale]
    return { left, top, width: outer.width / renderedScale, height: outer.height / renderedScale }
  }

  function scrollToPoint(x: number, y: number, fractionX = 0.5, fractionY = 0.5): void {
    const { left, top, width, height } = getVisibleBox()
    const renderedScale = viewport.current!.offsetWidth / width
    viewport.current!.scrollBy(
      (x - left - fractionX * width) * renderedScale,
      (y - top - fractionY * height) * renderedScale,
    )
  }

  function zoomBy(factor: number, fractionX = 0.5, fractionY = 0.5): void {
    const { left, top, width, height } = getVisibleBox()
    pendingAnchor.current = [left + fractionX * width, top + fractionY * height, fractionX, fractionY]
    hasZoomed.current = true
    setScale((current) => Math.min(MAX_SCALE, Math.max(MIN_SCALE, current * factor)))
  }

  const getFullScale = (): number => Math.min(1, 0.99 * getFitScale(layout, viewport.current!.getBoundingClientRect()))
  const findBox = (id: string | undefined): Box | undefined =>
    layout.vertices.find(({ vertex }) => vertex.id === id)?.box
  const getCenter = ({ left, top, width, height }: Box): [number, number] => [left + width / 2, top + height / 2]

  useLayoutEffect(() => {
    const startBox = findBox(selectedId) ?? layout.vertices[0]?.box
    pendingAnchor.current = startBox && getCenter(startBox)
    const updateScale = (): void => {
      if (!hasZoomed.current) setScale(getFullScale() < READABLE_SCALE ? PARTIAL_VIEW_SCALE : getFullScale())
      setVisibleBox(getVisibleBox())
    }
    updateScale()
    const observer = new ResizeObserver(updateScale)
    observer.observe(viewport.current!, { box: 'border-box' })
    return () => observer.disconnect()
  }, [layout])

  useEffect(() => {
    if (pendingAnchor.current) scrollToPoint(...pendingAnchor.current)
    pendingAnchor.current = undefined
    setVisibleBox(getVisibleBox())
  }, [scale, layout])

  useEffect(() => {
    const box = findBox(selectedId)
    if (box && !containsBox(getVisibleBox(), box)) scrollToPoint(...getCenter(box))
  }, [selectedId])

  function handleWheel(event: WheelEvent): void {
    if (!event.ctrlKey && !event.metaKey) return
    event.preventDefault()
    const { left, top, width, height } = viewport.current!.getBoundingClientRect()
    zoomBy(2 ** (-event.deltaY / 300), (event.clientX - left) / width, (event.clientY - top) / height)
  }

  function handlePointerMove({ buttons, pointerType, movementX, movementY }: PointerEvent): void {
    if (buttons === 1 && pointerType === 'mouse') viewport.current!.scrollBy(-movementX, -movementY)
  }

  const isDimmed = (...ids: string[]): boolean =>
    highlightedIds !== undefined && ids.some((id) => !highlightedIds.has(id))
  const isCropped = visibleBox && !containsBox(visibleBox, { ...layout, left: 0, top: 0 })
  return (
    <div class="graph">
      <section
        class="graph-viewport"
        aria-label="Topology graph"
        ref={viewport}
        onScroll={() => setVisibleBox(getVisibleBox())}
        onWheel={handleWheel}
        onPointerMove={handlePointerMove}
      >
        <div
          class="graph-canvas"
          ref={canvas}
          style={{ width: `${layout.width * scale}px`, height: `${layout.height * scale}px` }}
        >
          <div class="graph-content" style={{ transform: `scale(${scale})` }}>
            {layout.groups.map(({ title, box }) => (
              <div key={title} class="graph-group" style={toStyle(box)}>
                <span>{title}</span>
              </div>
            ))}
            <svg class="graph-edges" width={layout.width} height={layout.height} aria-hidden="true">
              <marker
                id="arrow"
                viewBox="0 0 8 8"
                refX="7"
                refY="4"
                markerWidth="8"
                markerHeight="8"
                markerUnits="userSpaceOnUse"
                orient="auto"
              >
                <path d="M0 0.5L8 4L0 7.5z" />
              </marker>
              {layout.edges.map(({ edge: { from, to, isStoreAccess }, path }) => (
                <path
                  key={`${from} ${to}`}
                  d={path}
                  class={isStoreAccess ? 'edge store-access' : 'edge'}
                  data-selected={from === selectedId || to === selectedId}
                  data-dimmed={isDimmed(from, to)}
                  marker-end={isStoreAccess ? undefined : 'url(#arrow)'}
                />
              ))}
            </svg>
            {layout.vertices.map(({ vertex, box }) => (
              <a
                key={vertex.id}
                class={`vertex kind-${vertex.kind}`}
                style={toStyle(box)}
                href={createUpdateLink({ vertex: vertex.id === selectedId ? undefined : vertex.id })}
                title={`${vertex.name} (${vertex.caption})`}
                draggable={false}
                aria-current={vertex.id === selectedId}
                data-dimmed={isDimmed(vertex.id)}
              >
                <span class="vertex-name">
                  <Icon name={vertex.kind} />
                  <TruncatedName name={vertex.shortName ?? vertex.name} />
                </span>
                {renderBody?.(vertex) ?? <span class="vertex-caption truncate">{vertex.caption}</span>}
              </a>
            ))}
          </div>
        </div>
      </section>
      <div class="graph-controls">
        <IconButton name="plus" label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)} />
        <IconButton name="minus" label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)} />
        <IconButton name="fit" label="Show the whole graph" onClick={() => zoomBy(getFullScale() / scale)} />
      </div>
      {isCropped && <Minimap layout={layout} visibleBox={visibleBox} onMove={scrollToPoint} />}
    </div>
  )
}

function containsBox(outer: Box, inner: Box): boolean {
  const [right, bottom] = [outer.left + outer.width + 1, outer.top + outer.height + 1]
  return (
    inner.left >= outer.left - 1 &&
    inner.top >= outer.top - 1 &&
    inner.left + inner.width <= right &&
    inner.top + inner.height <= bottom
  )
}

/** Truncates before a trailing number, since generated names differ only in that. */
export function TruncatedName({ name }: { name: string }): JSX.Element {
  const suffix = /\d{1,3}$/.exec(name)?.[0] ?? ''
  return (
    <span class="truncated-name">
      <span class="truncate">{name.slice(0, name.length - suffix.length)}</span>
      <span>{suffix}</span>
    </span>
  )
}

interface MinimapProps {
  readonly layout: Layout
  readonly visibleBox: Box
  onMove(x: number, y: number): void
}

function Minimap({ layout, visibleBox, onMove }: MinimapProps): JSX.Element {
  const scale = getFitScale(layout, { width: 200, height: 140 })
  const toAttributes = ({ left, top, width, height }: Box): object => ({ x: left, y: top, width, height })
  const handlePointer = ({ buttons, offsetX, offsetY }: PointerEvent): void => {
    if (buttons === 1) onMove(offsetX / scale, offsetY / scale)
  }
  return (
    <svg
      class="minimap"
      aria-hidden="true"
      width={layout.width * scale}
      height={layout.height * scale}
      viewBox={`0 0 ${layout.width} ${layout.height}`}
      onPointerDown={handlePointer}
      onPointerMove={handlePointer}
    >
      {layout.vertices.map(({ vertex, box }) => (
        <rect key={vertex.id} class={`kind-${vertex.kind}`} rx="12" {...toAttributes(box)} />
      ))}
      <rect class="minimap-viewport" {...toAttributes(visibleBox)} />
    </svg>
  )
}
