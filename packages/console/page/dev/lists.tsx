import type { ComponentChildren, JSX } from 'preact'
import type { ListSlice, OutputView, StepView, TracedRecord } from '../../src/model/dev.ts'
import { Badge } from '../components/badge.tsx'
import { Card } from '../components/layout.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { PagerLink } from '../components/table.tsx'
import { escapeInvisible, formatCount, formatDuration, formatInteger, formatTime } from '../format.ts'
import { createLink, createUpdateLink, getRoute } from '../router.ts'
import { useVersionedResource } from './requests.ts'

const PAGE_SIZE = 50

/** What became of a step. */
export function StepOutcome({ step }: { step: StepView }): JSX.Element {
  if (step.rejection !== undefined) return <Badge tone="bad">not sent</Badge>
  if (!step.isProcessed) return <Badge>not processed</Badge>
  const isDropped = step.dropReason !== undefined
  return (
    <>
      {step.hasError ? <Badge tone="bad">error</Badge> : isDropped && <Badge tone="warning">dropped</Badge>}
      {step.outputCount > 0 ? (
        <Badge tone="good">{formatCount(step.outputCount, 'output')}</Badge>
      ) : (
        !step.hasError && !isDropped && <Badge>{step.hasStoreWrite ? 'stored' : 'no output'}</Badge>
      )}
    </>
  )
}

function RecordLine({ record: { key, value } }: { record: TracedRecord }): JSX.Element {
  return (
    <code class="truncate">
      <b>{escapeInvisible(key.slice(0, 100))}</b> {escapeInvisible(value.slice(0, 300))}
    </code>
  )
}

interface ListProps<T> {
  readonly title: string
  /** The last segment of the route, and the query parameter with the number of newer items to skip. */
  readonly name: 'steps' | 'outputs'
  readonly version: number
  readonly emptyState: JSX.Element
  renderItem(item: T): ComponentChildren
}

function List<T extends { id: number }>({ title, name, version, emptyState, renderItem }: ListProps<T>): JSX.Element {
  const skip = Math.max(0, Math.trunc(Number(getRoute().query[name])) || 0)
  const resource = useVersionedResource<ListSlice<T>>(`/api/dev/${name}`, { skip }, version)
  const totalCount = resource.data?.totalCount ?? 0
  return (
    <Card
      title={title}
      toolbar={totalCount > 0 && <span class="muted">{formatInteger(totalCount)}, newest first</span>}
    >
      <ResourceView resource={resource}>
        {({ items }) =>
          totalCount === 0 ? (
            emptyState
          ) : (
            <ol class="record-list" aria-label={title}>
              {items.map((item) => (
                <li key={item.id}>{renderItem(item)}</li>
              ))}
            </ol>
          )
        }
      </ResourceView>
      {totalCount > 0 && (totalCount > PAGE_SIZE || skip > 0) && (
        <nav class="pager" aria-label={`Pages of ${title}`}>
          <span />
          <PagerLink text="Newer" href={skip > 0 && createUpdateLink({ [name]: Math.max(0, skip - PAGE_SIZE) })} />
          <PagerLink
            text="Older"
            href={skip + PAGE_SIZE < totalCount && createUpdateLink({ [name]: skip + PAGE_SIZE })}
          />
        </nav>
      )}
    </Card>
  )
}

export function SentList({ version }: { version: number }): JSX.Element {
  const renderStep = (step: StepView): JSX.Element => (
    <a href={createLink('/records', { step: step.id })}>
      <span class="record-heading">
        <span class="muted">#{step.id}</span>
        <strong class="truncate">{step.topic ?? 'Wall clock'}</strong>
        <small class="truncate">{step.record && formatTime(step.record.timestamp)}</small>
        <StepOutcome step={step} />
      </span>
      {step.record ? <RecordLine record={step.record} /> : <code>+{formatDuration(step.durationMs)}</code>}
    </a>
  )
  const emptyState = <MessageState title="Nothing sent yet">Send a record, or load a file.</MessageState>
  return <List title="Sent" name="steps" version={version} emptyState={emptyState} renderItem={renderStep} />
}

export function ReceivedList({ version }: { version: number }): JSX.Element {
  const renderOutput = ({ id, topic, record, stepId }: OutputView): JSX.Element => (
    <a href={createLink('/records', { output: id })}>
      <span class="record-heading">
        <strong class="truncate">{topic}</strong>
        <small class="truncate">{formatTime(record.timestamp)}</small>
        <span class="muted">from {stepId === 0 ? 'the start' : `#${stepId}`}</span>
      </span>
      <RecordLine record={record} />
    </a>
  )
  const emptyState = <MessageState title="No output yet">What the sinks write appears here.</MessageState>
  return <List title="Received" name="outputs" version={version} emptyState={emptyState} renderItem={renderOutput} />
}
