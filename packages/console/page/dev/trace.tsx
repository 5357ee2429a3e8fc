import type { ComponentChildren, JSX } from 'preact'
import type { ApplicationView, Graph, Vertex } from '../../src/model/application.ts'
import type { SpanView, StoreCall, TracedRecord, TraceEvent, TraceView } from '../../src/model/dev.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { Icon } from '../components/icon.tsx'
import { Card, ScreenLayout } from '../components/layout.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { escapeInvisible, formatCount, formatDuration, formatTime } from '../format.ts'
import { GraphView } from '../graph/graph-view.tsx'
import { createLink, type Route } from '../router.ts'
import { StepOutcome } from './lists.tsx'
import { useAction, useVersionedResource } from './requests.ts'

const MAX_INDENT_DEPTH = 6
const VISIBLE_RESULT_COUNT = 3
const VISIBLE_EVENT_COUNT = 5

const TEXT_EVENTS: Readonly<Record<'drop' | 'error' | 'retry' | 'deadLetter', readonly [Tone, string]>> = {
  drop: ['warning', 'dropped'],
  error: ['bad', 'error'],
  retry: ['warning', 'retried'],
  deadLetter: ['bad', 'dead letter'],
}

interface TraceScreenProps {
  readonly application: ApplicationView
  readonly query: Route['query']
  readonly version: number
}

/** The trace of the query parameter `step`, or the path from an input to the query parameter `output`. */
export function TraceScreen({ application, query, version }: TraceScreenProps): JSX.Element {
  const resource = useVersionedResource<TraceView>(
    '/api/dev/trace',
    { step: query.step, output: query.output },
    version,
  )
  const isOutput = query.output !== undefined
  return (
    <ScreenLayout
      title={isOutput ? 'Origin of an output' : `Trace of #${query.step}`}
      parent={{ title: 'Records', path: '/records' }}
      description={
        isOutput
          ? 'The input that caused it, and each node on the way.'
          : 'Each node that it reached, with the record that the node received and what the node did.'
      }
    >
      <ResourceView resource={resource}>
        {(trace) => (
          <div class="trace-layout">
            <Trace trace={trace} application={application} selectedId={query.vertex} />
            <div class="card trace-graph">
              <GraphView
                key={`${query.step} ${query.output}`}
                graph={selectSubgraph(application.graph, listVertexIds(trace))}
                highlightedIds={listVertexIds(trace)}
                selectedId={query.vertex}
              />
            </div>
          </div>
        )}
      </ResourceView>
    </ScreenLayout>
  )
}

function listVertexIds({ spans }: TraceView): Set<string> {
  const getEventVertexId = (event: TraceEvent): string | string[] =>
    event.kind === 'store' ? `store:${event.store}` : event.kind === 'output' ? `topic:${event.topic}` : []
  return new Set(
    spans.flatMap(({ node, topic, events }) => [`node:${node}`, `topic:${topic}`, ...events.flatMap(getEventVertexId)]),
  )
}

/** Returns the sub-topologies that contain one of `vertexIds`, with their topics, or the whole graph if none does. */
function selectSubgraph(graph: Graph, vertexIds: ReadonlySet<string>): Graph {
  const groupIds = new Set(graph.vertices.flatMap(({ id, group }) => (vertexIds.has(id) ? (group ?? []) : [])))
  if (groupIds.size === 0) return graph
  const isInGroup = ({ group }: Vertex): boolean => group !== undefined && groupIds.has(group)
  const memberIds = new Set(graph.vertices.filter(isInGroup).map(({ id }) => id))
  const neighborIds = new Set(
    graph.edges.flatMap(({ from, to }) => (memberIds.has(from) || memberIds.has(to) ? [from, to] : [])),
  )
  const vertices = graph.vertices.filter(
    (vertex) => isInGroup(vertex) || (vertex.group === undefined && neighborIds.has(vertex.id)),
  )
  const ids = new Set(vertices.map(({ id }) => id))
  const edges = graph.edges.filter(({ from, to }) => ids.has(from) && ids.has(to))
  return { groups: graph.groups.filter(({ id }) => groupIds.has(id)), vertices, edges }
}

function StepLink({ id }: { id: number }): JSX.Element {
  return <a href={createLink('/records', { step: id })}>#{id}</a>
}

function Trace({
  trace,
  application,
  selectedId,
}: {
  trace: TraceView
  application: ApplicationView
  selectedId: string | undefined
}): JSX.Element {
  const { step, output, spans, isTruncated } = trace
  const action = useAction()
  const removeStep = async (): Promise<void> => {
    if ((await action.send(`/api/dev/steps?step=${step.id}`, { method: 'DELETE' })) !== undefined)
      location.assign(createLink('/records'))
  }
  const title = step.record
    ? `#${step.id} sent to ${step.topic}`
    : step.id === 0
      ? 'The start of the topology'
      : `#${step.id} advanced the wall clock by ${formatDuration(step.durationMs)}`
  const toolbar = (
    <div class="toolbar">
      <StepOutcome step={step} />
      {output ? (
        <a class="button" href={createLink('/records', { step: step.id })}>
          Whole trace
        </a>
      ) : (
        step.id > 0 && (
          <button type="button" class="button" title="Remove this step, and replay the others" onClick={removeStep}>
            Remove
          </button>
        )
      )}
    </div>
  )
  const getKind = (node: string): string =>
    application.graph.vertices.find(({ id }) => id === `node:${node}`)?.kind ?? 'processor'
  return (
    <Card title={title} toolbar={toolbar}>
      {action.error && <p class="card-text error-text">{action.error}</p>}
      {spans.length > 0 ? (
        <ol class="trace" aria-label="Trace">
          {spans.map((span, index) => (
            <Span
              key={`${step.id} ${output?.id} ${index}`}
              span={span}
              kind={getKind(span.node)}
              stepId={step.id}
              isSelected={selectedId === `node:${span.node}`}
            />
          ))}
        </ol>
      ) : step.rejection !== undefined ? (
        <MessageState title="The record was not sent">{escapeInvisible(step.rejection)}</MessageState>
      ) : (
        <MessageState title={step.isProcessed ? 'Nothing happened' : 'Not processed'}>
          {step.isProcessed
            ? 'No punctuator forwarded a record or wrote to a store.'
            : 'The topology has not reached this step.'}
        </MessageState>
      )}
      {isTruncated && (
        <p class="pager muted">
          Only the first {formatCount(spans.length, 'call')} are shown. Open an output to see its path.
        </p>
      )}
    </Card>
  )
}

function Span({
  span,
  kind,
  stepId,
  isSelected,
}: {
  span: SpanView
  kind: string
  stepId: number
  isSelected: boolean
}): JSX.Element {
  const { node, record, events, omittedEventCount } = span
  const isDeadEnd = span.kind === 'record' && !span.hasForwarded && events.every((event) => event.kind === 'store')
  const captions = {
    source: `from ${span.topic}`,
    record: kind,
    punctuation: `punctuation at ${formatTime(span.timeMs)}`,
    init: 'init',
  }
  const renderEvents = (items: readonly TraceEvent[]): JSX.Element[] =>
    items.map((event, index) => <Event key={index} event={event} stepId={stepId} />)
  // Only store calls are collapsed, so that no error or output is hidden.
  const collapsedEvents = events.slice(VISIBLE_EVENT_COUNT).filter((event) => event.kind === 'store')
  return (
    <li
      class={`span kind-${kind}${span.startsBranch ? ' branch' : ''}`}
      aria-current={isSelected || undefined}
      style={{ '--depth': Math.min(span.depth, MAX_INDENT_DEPTH) }}
    >
      <span class="span-marker">
        <Icon name={kind as 'processor'} />
      </span>
      <div class="span-heading">
        <strong>{node}</strong>
        <span class="muted">{captions[span.kind]}</span>
        {span.isRolledBack && <Badge tone="bad">rolled back</Badge>}
        {isDeadEnd && <Badge>forwarded nothing</Badge>}
        <small>task {span.taskId}</small>
      </div>
      {record && <RecordBlock record={record} />}
      {renderEvents(events.slice(0, VISIBLE_EVENT_COUNT))}
      {collapsedEvents.length > 0 && (
        <details>
          <summary>{formatCount(collapsedEvents.length + omittedEventCount, 'more store call')}</summary>
          {renderEvents(collapsedEvents)}
          {omittedEventCount > 0 && <small>The last {omittedEventCount} were not recorded.</small>}
        </details>
      )}
      {renderEvents(events.slice(VISIBLE_EVENT_COUNT).filter((event) => event.kind !== 'store'))}
    </li>
  )
}

function RecordBlock({ record: { key, value, timestamp, headers } }: { record: TracedRecord }): JSX.Element {
  return (
    <div class="span-record">
      <code>
        <b>{escapeInvisible(key)}</b> {escapeInvisible(value)}
      </code>
      <small>{formatTime(timestamp)}</small>
      {headers && <code class="muted">{escapeInvisible(headers)}</code>}
    </div>
  )
}

function EventRow({ label, children }: { label: ComponentChildren; children: ComponentChildren }): JSX.Element {
  return (
    <div class="event">
      {label}
      <div>{children}</div>
    </div>
  )
}

function Event({ event, stepId }: { event: TraceEvent; stepId: number }): JSX.Element {
  if (event.kind === 'store') return <StoreEvent event={event} stepId={stepId} />
  if (event.kind === 'output')
    return (
      <EventRow label={event.outputId ? <Badge tone="good">output</Badge> : <Badge>repartition</Badge>}>
        <a href={createLink('/topics', { name: event.topic })}>{event.topic}</a>
      </EventRow>
    )
  const [tone, label] = TEXT_EVENTS[event.kind]
  return (
    <EventRow label={<Badge tone={tone}>{label}</Badge>}>
      {event.kind === 'deadLetter' ? (
        <a href={createLink('/dead-letters')}>{event.text}</a>
      ) : (
        <code>{escapeInvisible(event.text)}</code>
      )}
    </EventRow>
  )
}

function StoreEvent({ event, stepId }: { event: StoreCall; stepId: number }): JSX.Element {
  const { store, call, isIterator, results, readerStepIds } = event
  const rows = results.map(({ text, writerStepId }, index) => (
    <p key={index}>
      <span class="muted">→ </span>
      <code>{escapeInvisible(text)}</code>{' '}
      {writerStepId !== undefined && writerStepId !== stepId && (
        <small>
          written by <StepLink id={writerStepId} />
        </small>
      )}
    </p>
  ))
  const label = (
    <a class="badge kind-store truncate" title={store} href={createLink('/stores', { name: store })}>
      {store}
    </a>
  )
  return (
    <EventRow label={label}>
      <code>{escapeInvisible(call)}</code>{' '}
      {readerStepIds.length > 0 && (
        <small>read by {readerStepIds.map((id, index) => [index > 0 && ', ', <StepLink key={id} id={id} />])}</small>
      )}
      {rows.slice(0, VISIBLE_RESULT_COUNT)}
      {isIterator && rows.length === 0 && <p class="muted">→ no entries read</p>}
      {rows.length > VISIBLE_RESULT_COUNT && (
        <details>
          <summary>{rows.length - VISIBLE_RESULT_COUNT} more</summary>
          {rows.slice(VISIBLE_RESULT_COUNT)}
        </details>
      )}
    </EventRow>
  )
}
