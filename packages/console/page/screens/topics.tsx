import type { JSX } from 'preact'
import type { Activity } from '../../src/model/activity.ts'
import type { Page, RecordView, TopicView } from '../../src/model/records.ts'
import { useResource } from '../api.ts'
import { Badge, type Tone } from '../components/badge.tsx'
import { type FilterField, FilterForm } from '../components/filter-form.tsx'
import { Card, ScreenLayout } from '../components/layout.tsx'
import { CursorPager, RecordTable } from '../components/records.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { type Column, Table } from '../components/table.tsx'
import { formatInteger } from '../format.ts'
import { createLink, type Route } from '../router.ts'
import type { ScreenProps } from './screen.ts'

const LIST_POLL_INTERVAL_MS = 5000

/** In the order of the list. */
const ROLE_TONES: Readonly<Record<TopicView['role'], Tone>> = {
  input: 'good',
  output: 'accent',
  'dead letters': 'bad',
  repartition: 'neutral',
  changelog: 'neutral',
}

const FILTER_FIELDS: readonly FilterField[] = [
  { name: 'key', label: 'Key' },
  { name: 'partition', label: 'Partition', isNumeric: true },
  { name: 'offset', label: 'Up to offset', isNumeric: true },
]

/** The application's topics, or the records of the one that the query parameter `name` selects. */
export function TopicsScreen({ activity, query }: ScreenProps): JSX.Element {
  return query.name === undefined ? <TopicList activity={activity} /> : <TopicRecords name={query.name} query={query} />
}

function TopicList({ activity }: { activity: Activity | undefined }): JSX.Element {
  const resource = useResource<TopicView[]>('/api/topics', {}, LIST_POLL_INTERVAL_MS)
  const getSortKey = ({ role }: TopicView): number => Object.keys(ROLE_TONES).indexOf(role)
  const columns: Column<TopicView>[] = [
    { title: 'Topic', render: ({ name }) => <a href={createLink('/topics', { name })}>{name}</a> },
    { title: 'Role', width: '150px', render: ({ role }) => <Badge tone={ROLE_TONES[role]}>{role}</Badge> },
    {
      title: 'Partitions',
      isNumeric: true,
      width: '140px',
      render: ({ partitionCount }) => partitionCount || <Badge tone="warning">missing</Badge>,
    },
    { title: 'Offsets', isNumeric: true, width: '160px', render: ({ offsetCount }) => formatInteger(offsetCount) },
    {
      title: 'Lag',
      isNumeric: true,
      width: '160px',
      render: ({ name }) => formatInteger(activity?.topicLags.find((topic) => topic.name === name)?.lag),
    },
  ]
  return (
    <ScreenLayout title="Topics" description="The topics that the application reads and writes.">
      <Card>
        <ResourceView resource={resource}>
          {(topics) =>
            topics.length === 0 ? (
              <MessageState title="No topics">No topic matches the application's patterns yet.</MessageState>
            ) : (
              <Table
                label="Topics"
                columns={columns}
                rows={topics.toSorted((a, b) => getSortKey(a) - getSortKey(b))}
                getRowId={({ name }) => name}
              />
            )
          }
        </ResourceView>
      </Card>
    </ScreenLayout>
  )
}

function TopicRecords({ name, query }: { name: string; query: Route['query'] }): JSX.Element {
  const { key, partition, offset, cursor } = query
  const resource = useResource<Page<RecordView>>('/api/topic/records', { name, key, partition, offset, cursor })
  const isFiltered = [key, partition, offset, cursor].some((value) => value !== undefined)
  return (
    <ScreenLayout
      title={name}
      parent={{ title: 'Topics', path: '/topics' }}
      description="Committed records, newest first, decoded with the application's serdes."
    >
      <Card toolbar={<FilterForm fields={FILTER_FIELDS} submitText="Search" reload={resource.reload} />}>
        <ResourceView resource={resource} loadingText="Reading the topic…">
          {(page) => (
            <>
              {page.items.length > 0 ? (
                <RecordTable
                  label="Records"
                  records={page.items}
                  getKeyLink={(record) => createLink('/topics', { name, key: record.key.text })}
                />
              ) : (
                <MessageState title={isFiltered ? 'No record matches' : 'No records'}>
                  {page.nextCursor && 'Only a part of the topic was searched. Choose Older to continue.'}
                </MessageState>
              )}
              <CursorPager page={page} firstText="Newest" nextText="Older" />
            </>
          )}
        </ResourceView>
      </Card>
    </ScreenLayout>
  )
}
