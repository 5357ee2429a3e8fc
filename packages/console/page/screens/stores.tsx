import type { JSX } from 'preact'
import type { StoreView } from '../../src/model/application.ts'
import type { KeyRows, RecordView, StorePage, StorePartitionView } from '../../src/model/records.ts'
import { useResource } from '../api.ts'
import { Meter } from '../components/charts.tsx'
import { type FilterField, FilterForm } from '../components/filter-form.tsx'
import { Card, ScreenLayout } from '../components/layout.tsx'
import { CursorPager, RecordTable } from '../components/records.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { type Column, paginate, Table } from '../components/table.tsx'
import { formatBytes, formatCount, formatInteger, UNKNOWN } from '../format.ts'
import { createLink, type Route } from '../router.ts'
import type { ScreenProps } from './screen.ts'

const SIZE_POLL_INTERVAL_MS = 5000
const PARTITION_PAGE_SIZE = 16

const FILTER_FIELDS: readonly FilterField[] = [
  { name: 'key', label: 'Key' },
  { name: 'partition', label: 'Partition', isNumeric: true },
]

interface StoreProps {
  readonly name: string
  readonly query: Route['query']
}

const renderTopicLink = (name: string | undefined): JSX.Element | string =>
  name === undefined ? UNKNOWN : <a href={createLink('/topics', { name })}>{name}</a>

/** The application's stores, or the contents of the one that the query parameter `name` selects. */
export function StoresScreen(props: ScreenProps): JSX.Element {
  const { application, query } = props
  const { name, key } = query
  if (name === undefined) return <StoreList {...props} />
  const store = application.stores.find((candidate) => candidate.name === name)
  const description = store && (
    <>
      {store.caption} · sub-topology {store.subtopology}
      {store.topic && <> · restored from {renderTopicLink(store.topic)}</>}
    </>
  )
  return (
    <ScreenLayout title={name} parent={{ title: 'Stores', path: '/stores' }} description={description}>
      {store ? (
        <div class="split">
          <div class="stack">
            {key === undefined ? <StoreScan name={name} query={query} /> : <KeyLookup name={name} query={query} />}
          </div>
          <PartitionSizes name={name} />
        </div>
      ) : (
        <MessageState title="The topology has no such store" />
      )}
    </ScreenLayout>
  )
}

function StoreList({ application: { stores }, activity }: ScreenProps): JSX.Element {
  const columns: Column<StoreView>[] = [
    { title: 'Store', render: ({ name }) => <a href={createLink('/stores', { name })}>{name}</a> },
    { title: 'Kind', width: '20%', render: ({ caption }) => caption },
    { title: 'Restored from', render: ({ topic }) => renderTopicLink(topic) },
    { title: 'Sub-topology', isNumeric: true, width: '120px', render: ({ subtopology }) => subtopology },
    {
      title: 'On disk',
      isNumeric: true,
      width: '120px',
      render: ({ name }) => formatBytes(activity?.storeSizes.find((store) => store.name === name)?.diskBytes),
    },
  ]
  return (
    <ScreenLayout
      title="Stores"
      description="Sizes on disk are the sums over the active tasks of the reachable instances."
    >
      <Card>
        {stores.length === 0 ? (
          <MessageState title="No stores">This topology is stateless.</MessageState>
        ) : (
          <Table label="Stores" columns={columns} rows={stores} getRowId={({ name }) => name} />
        )}
      </Card>
    </ScreenLayout>
  )
}

function StoreScan({ name, query: { partition, cursor } }: StoreProps): JSX.Element {
  const resource = useResource<StorePage>('/api/store/entries', { name, partition, cursor })
  const getKeyLink = (record: RecordView): string => createLink('/stores', { name, key: record.key.text })
  return (
    <Card
      title={resource.data?.source === 'changelog' ? 'Entries, from the changelog' : 'Entries'}
      toolbar={<FilterForm fields={FILTER_FIELDS} submitText="Look up" reload={resource.reload} />}
    >
      <ResourceView resource={resource} loadingText="Reading the store…">
        {(page) => (
          <>
            {page.items.length > 0 ? (
              <RecordTable label="Entries" records={page.items} getKeyLink={getKeyLink} />
            ) : (
              <MessageState title="No entries" />
            )}
            <CursorPager page={page} firstText="First" nextText="Next" />
          </>
        )}
      </ResourceView>
    </Card>
  )
}

function KeyLookup({ name, query: { key, partition } }: StoreProps): JSX.Element {
  const entries = useResource<KeyRows>('/api/store/key', { name, key, partition })
  const history = useResource<KeyRows>('/api/store/history', { name, key, partition })
  const reload = (): void => {
    entries.reload()
    history.reload()
  }
  const renderRows =
    (label: string, emptyTitle: string) =>
    ({ items, isTruncated }: KeyRows) => (
      <>
        {items.length > 0 ? <RecordTable label={label} records={items} /> : <MessageState title={emptyTitle} />}
        {isTruncated && <p class="pager muted">Only the latest {formatCount(items.length, 'row')} are shown.</p>}
      </>
    )
  return (
    <>
      <Card title="Value" toolbar={<FilterForm fields={FILTER_FIELDS} submitText="Look up" reload={reload} />}>
        <ResourceView resource={entries} loadingText="Reading the store…">
          {renderRows('Value', 'The store has no such key')}
        </ResourceView>
      </Card>
      <Card title="History" toolbar={<span class="muted">What the changelog still has, newest first</span>}>
        <ResourceView resource={history} loadingText="Searching the changelog…">
          {renderRows('History', 'No changelog has this key')}
        </ResourceView>
      </Card>
    </>
  )
}

function PartitionSizes({ name }: { name: string }): JSX.Element {
  const resource = useResource<StorePartitionView[]>('/api/store/partitions', { name }, SIZE_POLL_INTERVAL_MS)
  const maxOffsetCount = Math.max(
    1,
    ...(resource.data ?? []).map(({ changelogOffsetCount = 0 }) => changelogOffsetCount),
  )
  const [rows, pager] = paginate(resource.data ?? [], PARTITION_PAGE_SIZE)
  const columns: Column<StorePartitionView>[] = [
    {
      title: 'Partition',
      width: '80px',
      render: ({ partition }) => <a href={createLink('/stores', { name, partition })}>{partition}</a>,
    },
    {
      title: 'Changelog offsets',
      isNumeric: true,
      render: ({ changelogOffsetCount }) => (
        <span class="inline-meter">
          <Meter fraction={(changelogOffsetCount ?? 0) / maxOffsetCount} />
          <span>{formatInteger(changelogOffsetCount)}</span>
        </span>
      ),
    },
    { title: 'On disk', isNumeric: true, width: '92px', render: ({ diskBytes }) => formatBytes(diskBytes) },
  ]
  return (
    <Card title="Size">
      <ResourceView resource={resource}>
        {() =>
          rows.length === 0 ? (
            <MessageState title="No sizes are known" />
          ) : (
            <Table label="Partitions" columns={columns} rows={rows} getRowId={({ partition }) => `${partition}`} />
          )
        }
      </ResourceView>
      {pager}
    </Card>
  )
}
