import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { Activity, NodeActivity } from '../../src/model/activity.ts'
import type { Vertex } from '../../src/model/application.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { Meter, Sparkline, Statistic } from '../components/charts.tsx'
import { Icon, IconButton } from '../components/icon.tsx'
import { Properties } from '../components/layout.tsx'
import { formatBytes, formatCompact, formatDuration, formatInteger, formatPercent, formatRate } from '../format.ts'
import { GraphView, TruncatedName } from '../graph/graph-view.tsx'
import { createLink, createUpdateLink, updateQuery } from '../router.ts'
import type { ScreenProps } from './screen.ts'

type NodesById = ReadonlyMap<string, NodeActivity>

const getTimeShare = (node: NodeActivity | undefined): number | undefined => node?.timeShare.at(-1) ?? undefined
const getShareTone = (share = 0): Tone => (share >= 0.4 ? 'warning' : 'accent')
const getLag = (activity: Activity | undefined, { kind, name }: Vertex): number | undefined =>
  kind === 'topic' ? activity?.topicLags.find((topic) => topic.name === name)?.lag : undefined
const getDiskBytes = (activity: Activity | undefined, { kind, name }: Vertex): number | undefined =>
  kind === 'store' ? activity?.storeSizes.find((store) => store.name === name)?.diskBytes : undefined

/** The graph with live figures, and a side panel with the list of nodes or the selected vertex. */
export function TopologyScreen({ application: { graph }, activity, query }: ScreenProps): JSX.Element {
  const nodes: NodesById = new Map(activity?.nodes.map((node) => [`node:${node.name}`, node]))
  const selectedVertex = graph.vertices.find(({ id }) => id === query.vertex)
  const searchText = query.search?.toLowerCase()
  const matches = graph.vertices.filter(({ id, name }) =>
    searchText === undefined ? id.startsWith('node:') : name.toLowerCase().includes(searchText),
  )
  const panel = useRef<HTMLElement>(null)
  const previousVertex = useRef(selectedVertex?.id)
  useEffect(() => {
    // The panel's content is replaced, so a control in it that had the focus no longer exists.
    if (previousVertex.current !== selectedVertex?.id && document.activeElement === document.body)
      panel.current!.querySelector<HTMLElement>('button, input')!.focus()
    previousVertex.current = selectedVertex?.id
    if (!selectedVertex) return
    const handleKey = ({ key }: KeyboardEvent): void => {
      if (key === 'Escape') updateQuery({ vertex: undefined })
    }
    addEventListener('keydown', handleKey)
    return () => removeEventListener('keydown', handleKey)
  }, [selectedVertex?.id])
  return (
    <div class="topology">
      <h1 class="visually-hidden">Topology</h1>
      <div class="statistics">
        <Statistic label="Input" series={activity?.totals.rate} format={formatRate} />
        <Statistic label="Lag" series={activity?.lag} format={formatCompact} />
        <Statistic label="Dropped" series={activity?.totals.dropRate} format={formatRate} tone="warning" />
        <Statistic label="Errors" series={activity?.totals.errorRate} format={formatRate} tone="bad" />
      </div>
      <aside ref={panel} class="side-panel" aria-label="Nodes">
        {selectedVertex ? (
          <VertexDetails vertex={selectedVertex} node={nodes.get(selectedVertex.id)} activity={activity} />
        ) : (
          <VertexList vertices={matches} nodes={nodes} searchText={query.search} />
        )}
      </aside>
      <GraphView
        graph={graph}
        selectedId={selectedVertex?.id}
        highlightedIds={searchText === undefined ? undefined : new Set(matches.map(({ id }) => id))}
        renderBody={(vertex) => renderVertexBody(vertex, nodes.get(vertex.id), activity)}
      />
    </div>
  )
}

function renderVertexBody(
  vertex: Vertex,
  node: NodeActivity | undefined,
  activity: Activity | undefined,
): ComponentChildren {
  if (!node) {
    const [lag, diskBytes] = [getLag(activity, vertex), getDiskBytes(activity, vertex)]
    return (
      <span class="vertex-caption">
        <span class="truncate">{vertex.caption}</span>
        {lag !== undefined && <b>lag {formatCompact(lag)}</b>}
        {diskBytes !== undefined && <b>{formatBytes(diskBytes)}</b>}
      </span>
    )
  }
  const share = getTimeShare(node)
  const dropCount = node.dropCounts.reduce((sum, [, count]) => sum + count, 0)
  return (
    <>
      <span class="vertex-figures">
        <b>{formatRate(node.rate.at(-1))}</b>
        <Sparkline series={node.rate} />
        <span class={`vertex-share tone-${getShareTone(share)}`}>{formatPercent(share)} time</span>
      </span>
      <Meter fraction={share ?? 0} tone={getShareTone(share)} />
      <span class="vertex-badges">
        {dropCount > 0 && <Badge tone="warning">{formatCompact(dropCount)} dropped</Badge>}
        {node.errorCount > 0 && <Badge tone="bad">{formatCompact(node.errorCount)} failed</Badge>}
      </span>
    </>
  )
}

interface VertexListProps {
  readonly vertices: readonly Vertex[]
  readonly nodes: NodesById
  readonly searchText: string | undefined
}

function VertexList({ vertices, nodes, searchText }: VertexListProps): JSX.Element {
  const getShare = ({ id }: Vertex): number | undefined => getTimeShare(nodes.get(id))
  // Sorting by the displayed percentage keeps noise from reordering the list.
  const getSortKey = (vertex: Vertex): number => Math.round(100 * (getShare(vertex) ?? 0))
  return (
    <>
      <label class="input">
        <span>Find</span>
        <input
          type="search"
          placeholder="node, store or topic"
          defaultValue={searchText ?? ''}
          spellcheck={false}
          onInput={({ currentTarget }) => updateQuery({ search: currentTarget.value || undefined }, 'replace')}
        />
      </label>
      <h2>{searchText !== undefined ? 'Matches' : nodes.size > 0 ? 'Share of processing time' : 'Nodes'}</h2>
      {vertices.length === 0 && <p class="muted">No name contains this text.</p>}
      <ul class="vertex-list">
        {vertices
          .toSorted((a, b) => getSortKey(b) - getSortKey(a))
          .map((vertex) => {
            const share = getShare(vertex)
            return (
              <li key={vertex.id}>
                <a class={`kind-${vertex.kind}`} href={createUpdateLink({ vertex: vertex.id })} title={vertex.name}>
                  <Icon name={vertex.kind} />
                  <TruncatedName name={vertex.name} />
                  {share !== undefined && <Meter fraction={share} tone={getShareTone(share)} />}
                  {share !== undefined && <span class="numeric">{formatPercent(share)}</span>}
                </a>
              </li>
            )
          })}
      </ul>
    </>
  )
}

interface VertexDetailsProps {
  readonly vertex: Vertex
  readonly node: NodeActivity | undefined
  readonly activity: Activity | undefined
}

function VertexDetails({ vertex, node, activity }: VertexDetailsProps): JSX.Element {
  const { kind, name, caption, group, isDynamic } = vertex
  const [lag, diskBytes] = [getLag(activity, vertex), getDiskBytes(activity, vertex)]
  const renderLink = (text: string, href: string): JSX.Element => (
    <a class="button" href={href}>
      {text}
    </a>
  )
  return (
    <>
      <header class={`kind-${kind}`}>
        <Icon name={kind} />
        <h2>{name}</h2>
        <IconButton name="close" label="Close the details" onClick={() => updateQuery({ vertex: undefined })} />
      </header>
      {node && (
        <div>
          <Statistic label="Rate" series={node.rate} format={formatRate} />
          <Statistic label="Time share" series={node.timeShare} format={formatPercent} />
          <Statistic label="Dropped" series={node.dropRate} format={formatRate} tone="warning" />
          <Statistic label="Errors" series={node.errorRate} format={formatRate} tone="bad" />
        </div>
      )}
      <Properties
        entries={[
          ['Kind', caption],
          ['Sub-topology', group],
          ['Lag', lag !== undefined && formatInteger(lag)],
          ['On disk', diskBytes !== undefined && formatBytes(diskBytes)],
          ['Time per record', node && formatDuration(node.timePerRecordMs)],
          ['Received', node && formatInteger(node.processedCount)],
          ['Failed', node && formatInteger(node.errorCount)],
          ...(node?.dropCounts ?? []).map(([reason, count]) => [`Dropped: ${reason}`, formatInteger(count)] as const),
        ]}
      />
      {!node && vertex.id.startsWith('node:') && <p class="muted">No reachable instance runs this node.</p>}
      {kind === 'store' && renderLink('Browse the store', createLink('/stores', { name }))}
      {kind === 'topic' && !isDynamic && renderLink('Browse the topic', createLink('/topics', { name }))}
      {!!node?.errorCount && renderLink('Show its dead letters', createLink('/dead-letters', { node: name }))}
    </>
  )
}
