import type { ComponentChildren, JSX } from 'preact'
import type { RecordPosition } from '../../src/model/activity.ts'
import type { Field, Page, RecordView } from '../../src/model/records.ts'
import { escapeInvisible, formatCount, formatTime, indentJson } from '../format.ts'
import { createLink, createUpdateLink, getRoute } from '../router.ts'
import { Badge } from './badge.tsx'
import { type Column, PagerLink, Table } from './table.tsx'

const MAX_CELL_CHARACTERS = 300

/** A key or value on one line. */
export function FieldText({ field: { text, isJson, error } }: { field: Field }): JSX.Element {
  return (
    <>
      {error !== undefined && <Badge tone="bad">unreadable</Badge>}{' '}
      <code class={isJson && text === 'null' ? 'muted' : undefined}>
        {escapeInvisible(text.slice(0, MAX_CELL_CHARACTERS))}
      </code>
    </>
  )
}

/** A key or value in full. */
export function FieldBlock({ title, field }: { title: string; field: Field }): JSX.Element {
  return (
    <section>
      <h3>
        {title} {field.isTruncated && <Badge tone="warning">truncated</Badge>}
      </h3>
      <pre>{escapeInvisible(field.isJson ? indentJson(field.text) : field.text)}</pre>
      {field.error !== undefined && <p class="error-text">{escapeInvisible(field.error)}</p>}
    </section>
  )
}

export function RecordDetails({ record, children }: { record: RecordView; children?: ComponentChildren }): JSX.Element {
  const headerText = record.headers.map(([name, value]) => `${name}: ${value}`).join('\n')
  return (
    <div class="detail-grid">
      {children}
      <FieldBlock title="Key" field={record.key} />
      <FieldBlock title="Value" field={record.value} />
      {headerText && <FieldBlock title="Headers" field={{ text: headerText, isJson: false }} />}
    </div>
  )
}

/** A link to one record on the Topics screen. */
export function RecordLink({ position: { topic, partition, offset } }: { position: RecordPosition }): JSX.Element {
  return (
    <a href={createLink('/topics', { name: topic, partition, offset, open: `${partition}:${offset}` })}>
      {topic}:{partition}:{offset}
    </a>
  )
}

/** Identifies a record by its position, and a store's entry by its key and window. */
export function getRecordId({ partition, offset, key, window, timestamp }: RecordView): string {
  const entryId = `${key.text.slice(0, MAX_CELL_CHARACTERS)}@${window ? `${window.start}-${window.end}` : timestamp}`
  return `${partition}:${offset ?? entryId}`
}

export const TIME_COLUMN: Column<RecordView> = {
  title: 'Time (UTC)',
  width: '216px',
  render: ({ timestamp }) => <span class="muted">{formatTime(timestamp)}</span>,
}

function formatWindow({ start, end }: NonNullable<RecordView['window']>): string {
  const [startText, endText] = [start, end].map((timeMs) => formatTime(timeMs).replace(/\.000$/, '')) as [
    string,
    string,
  ]
  const date = startText.slice(0, 11)
  return `${startText} – ${endText.startsWith(date) ? endText.slice(date.length) : endText}`
}

interface RecordTableProps {
  readonly label: string
  readonly records: readonly RecordView[]
  /** Makes each readable key a link. */
  readonly getKeyLink?: (record: RecordView) => string
  /** Further content of an expanded row. */
  readonly renderActions?: (record: RecordView) => ComponentChildren
}

/** Records or store entries, with only the columns that they use. */
export function RecordTable({ label, records, getKeyLink, renderActions }: RecordTableProps): JSX.Element {
  const renderKey = (record: RecordView): JSX.Element =>
    getKeyLink && !record.key.isTruncated ? (
      <a href={getKeyLink(record)}>
        <FieldText field={record.key} />
      </a>
    ) : (
      <FieldText field={record.key} />
    )
  const columns: (Column<RecordView> | false)[] = [
    { title: 'Partition', isNumeric: true, width: '80px', render: ({ partition }) => partition },
    records.some(({ offset }) => offset !== undefined) && {
      title: 'Offset',
      isNumeric: true,
      width: '104px',
      render: ({ offset }) => offset,
    },
    records.some(({ timestamp }) => timestamp >= 0) && TIME_COLUMN,
    { title: 'Key', width: '20%', render: renderKey },
    records.some(({ window }) => window) && {
      title: 'Window (UTC)',
      width: '256px',
      render: ({ window }) => window && <span title={formatWindow(window)}>{formatWindow(window)}</span>,
    },
    { title: 'Value', render: ({ value }) => <FieldText field={value} /> },
  ]
  return (
    <Table
      label={label}
      columns={columns.filter((column) => column !== false)}
      rows={records}
      getRowId={getRecordId}
      renderDetails={(record) => <RecordDetails record={record}>{renderActions?.(record)}</RecordDetails>}
    />
  )
}

interface CursorPagerProps {
  readonly page: Page<unknown>
  readonly firstText: string
  readonly nextText: string
}

/** The links to the first and the next page. The browser's history leads to the previous one. */
export function CursorPager({
  page: { items, nextCursor },
  firstText,
  nextText,
}: CursorPagerProps): JSX.Element | null {
  const isFirstPage = getRoute().query.cursor === undefined
  if (isFirstPage && nextCursor === undefined) return null
  const createPageLink = (cursor: string | undefined): string => createUpdateLink({ cursor, open: undefined })
  return (
    <nav class="pager" aria-label="Pages">
      <span class="muted">{formatCount(items.length, 'row')}</span>
      <PagerLink text={firstText} href={!isFirstPage && createPageLink(undefined)} />
      <PagerLink text={nextText} href={nextCursor !== undefined && createPageLink(nextCursor)} />
    </nav>
  )
}
