import type { JSX } from 'preact'
import type { DeadLetterView, Page } from '../../src/model/records.ts'
import { useResource } from '../api.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { FilterForm } from '../components/filter-form.tsx'
import { Card, ScreenLayout } from '../components/layout.tsx'
import { CursorPager, FieldText, getRecordId, RecordDetails, RecordLink, TIME_COLUMN } from '../components/records.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { type Column, Table } from '../components/table.tsx'
import { escapeInvisible, UNKNOWN } from '../format.ts'
import { createLink } from '../router.ts'
import type { ScreenProps } from './screen.ts'

const STATE_TONES: Readonly<Record<string, Tone>> = { ready: 'accent', replayed: 'good', cut: 'warning' }

const COLUMNS: readonly Column<DeadLetterView>[] = [
  TIME_COLUMN,
  { title: 'Replay', width: '116px', render: ({ state }) => <Badge tone={STATE_TONES[state]}>{state}</Badge> },
  {
    title: 'Node',
    width: '14%',
    render: ({ node }) =>
      node === undefined ? UNKNOWN : <a href={createLink('/topology', { vertex: `node:${node}` })}>{node}</a>,
  },
  { title: 'Origin', width: '15%', render: ({ origin }) => (origin ? <RecordLink position={origin} /> : UNKNOWN) },
  { title: 'Key', width: '13%', render: ({ key }) => <FieldText field={key} /> },
  { title: 'Error', render: ({ error }) => escapeInvisible(error.slice(0, 300)) },
]

function renderDetails(deadLetter: DeadLetterView): JSX.Element {
  const { error, code, store } = deadLetter
  return (
    <RecordDetails record={deadLetter}>
      <section class="full-width">
        <h3>
          Error of dead letter {getRecordId(deadLetter)}
          {code !== undefined && ` · code ${code}`}
          {store !== undefined && ` · store ${store}`}
        </h3>
        <pre class="error-text">{escapeInvisible(error)}</pre>
      </section>
    </RecordDetails>
  )
}

/** The records of the dead-letter topic, with their failures. */
export function DeadLettersScreen(props: ScreenProps): JSX.Element {
  const description = (
    <>
      Records that failed, newest first. <code>millrace dlq replay</code> sends those that are ready again.
    </>
  )
  return (
    <ScreenLayout title="Dead letters" description={description}>
      {props.application.deadLetterTopic === undefined ? (
        <Card>
          <MessageState title="No dead-letter topic">
            Set <code>deadLetterTopic</code> in the config to keep the records that fail.
          </MessageState>
        </Card>
      ) : (
        <DeadLetterList {...props} />
      )}
    </ScreenLayout>
  )
}

function DeadLetterList({ application: { graph }, query: { node, code, topic, cursor } }: ScreenProps): JSX.Element {
  const resource = useResource<Page<DeadLetterView>>('/api/dead-letters', { node, code, topic, cursor })
  const listNames = (prefix: string): string[] =>
    graph.vertices.flatMap(({ id, name }) => (id.startsWith(prefix) ? name : []))
  const fields = [
    { name: 'node', label: 'Node', suggestions: listNames('node:') },
    { name: 'code', label: 'Error code' },
    { name: 'topic', label: 'Origin topic', suggestions: listNames('topic:') },
  ]
  const isFiltered = [node, code, topic, cursor].some((value) => value !== undefined)
  return (
    <Card toolbar={<FilterForm fields={fields} submitText="Search" reload={resource.reload} />}>
      <ResourceView resource={resource} loadingText="Reading the dead letters…">
        {(page) => (
          <>
            {page.items.length > 0 ? (
              <Table
                label="Dead letters"
                columns={COLUMNS}
                rows={page.items}
                getRowId={getRecordId}
                renderDetails={renderDetails}
              />
            ) : (
              <MessageState title={isFiltered ? 'No dead letter matches' : 'No dead letters'}>
                {page.nextCursor && 'Only a part of the topic was searched. Choose Older to continue.'}
              </MessageState>
            )}
            <CursorPager page={page} firstText="Newest" nextText="Older" />
          </>
        )}
      </ResourceView>
    </Card>
  )
}
