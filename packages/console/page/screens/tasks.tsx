import type { ComponentChildren, JSX } from 'preact'
import type { InstanceView, TaskView } from '../../src/model/activity.ts'
import { POLL_INTERVAL_MS, useResource } from '../api.ts'
import { Badge } from '../components/badge.tsx'
import { Meter } from '../components/charts.tsx'
import { FilterForm } from '../components/filter-form.tsx'
import { Card, Properties, ScreenLayout } from '../components/layout.tsx'
import { RecordLink } from '../components/records.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { type Column, paginate, Table } from '../components/table.tsx'
import {
  escapeInvisible,
  formatBytes,
  formatCount,
  formatDuration,
  formatInteger,
  formatPercent,
  formatRate,
  formatTime,
  UNKNOWN,
} from '../format.ts'
import { createLink, createUpdateLink } from '../router.ts'
import type { ScreenProps } from './screen.ts'

const PAGE_SIZE = 50

const INSTANCE_COLUMNS: readonly Column<InstanceView>[] = [
  { title: 'Instance', width: '24%', render: ({ name }) => <a href={createUpdateLink({ search: name })}>{name}</a> },
  { title: 'Tasks', isNumeric: true, width: '72px', render: ({ taskCount }) => formatInteger(taskCount) },
  {
    title: 'Diagnostics',
    width: '130px',
    render: ({ error }) => (error ? <Badge tone="warning">unreachable</Badge> : <Badge tone="good">connected</Badge>),
  },
  {
    title: 'Details',
    render: ({ address, error }) => <span class="muted wrap">{[address, error].filter(Boolean).join(' · ')}</span>,
  },
]

const renderStandby = ({ instance, isWarm, lag }: TaskView['standbys'][number]): string =>
  `${instance} (${isWarm ? 'warm' : `lag ${formatInteger(lag)}`})`

const TASK_COLUMNS: readonly Column<TaskView>[] = [
  { title: 'Task', width: '72px', render: ({ id }) => <b>{id}</b> },
  { title: 'State', width: '150px', render: renderState },
  { title: 'Owner', render: ({ owner }) => owner ?? UNKNOWN },
  { title: 'Standbys', render: ({ standbys }) => standbys.map(renderStandby).join(', ') || UNKNOWN },
  { title: 'Rate', isNumeric: true, width: '88px', render: ({ rate }) => formatRate(rate) },
  { title: 'Lag', isNumeric: true, width: '108px', render: ({ lag }) => formatInteger(lag) },
  { title: 'Catches up in', isNumeric: true, width: '130px', render: renderCatchUpTime },
  { title: 'Watermark (UTC)', width: '216px', render: ({ watermark }) => formatTime(watermark?.timeMs) },
  { title: 'Held back by', render: renderBlocker },
]

function renderState({ state, owner, failure, restoreProgress }: TaskView): ComponentChildren {
  if (failure) return <Badge tone="bad">failing</Badge>
  if (restoreProgress !== undefined)
    return (
      <span class="inline-meter">
        <Badge tone="accent">restoring {formatPercent(restoreProgress)}</Badge>
        <Meter fraction={restoreProgress} />
      </span>
    )
  return <Badge tone={state === 'running' ? 'good' : 'neutral'}>{state ?? (owner ? 'assigned' : 'unassigned')}</Badge>
}

function renderCatchUpTime({ catchUpSeconds, rate }: TaskView): ComponentChildren {
  if (catchUpSeconds === 0) return <span class="muted">caught up</span>
  if (catchUpSeconds !== null) return formatDuration(1000 * catchUpSeconds)
  return rate === null ? UNKNOWN : 'not at this rate'
}

function renderBlocker({ watermark, failure }: TaskView): ComponentChildren {
  if (failure?.record) return <RecordLink position={failure.record} />
  if (!watermark?.blockedBy) return UNKNOWN
  const { topic, partition } = watermark.blockedBy
  return (
    <a href={createLink('/topics', { name: topic, partition })} title={`${topic}:${partition}`}>
      {topic}:{partition}
    </a>
  )
}

function TaskDetails({ task: { failure, inputs, stores, standbys, streamTimeMs } }: { task: TaskView }): JSX.Element {
  return (
    <div class="detail-grid">
      {failure && (
        <section class="full-width">
          <h3>Failure, attempt {failure.attempt}</h3>
          <pre class="error-text">{escapeInvisible([failure.code, failure.message].filter(Boolean).join(': '))}</pre>
          {failure.record && (
            <p>
              The failing record is <RecordLink position={failure.record} />.
            </p>
          )}
        </section>
      )}
      <section>
        <h3>Inputs</h3>
        <Properties
          entries={[
            ...inputs.map(
              ({ topic, committed, end }) =>
                [topic, `committed ${formatInteger(committed)} of ${formatInteger(end)}`] as const,
            ),
            ['Stream time (UTC)', streamTimeMs !== undefined && formatTime(streamTimeMs)],
          ]}
        />
      </section>
      {stores.length > 0 && (
        <section>
          <h3>Stores</h3>
          <Properties
            entries={stores.map(({ name, diskBytes, cacheHitRate }) => [
              name,
              `${formatBytes(diskBytes)}${cacheHitRate === undefined ? '' : `, ${formatPercent(cacheHitRate)} cache hits`}`,
            ])}
          />
        </section>
      )}
      {standbys.length > 0 && (
        <section>
          <h3>Standbys</h3>
          <Properties
            entries={standbys.map(({ instance, isWarm, lag }) => [
              instance,
              `${isWarm ? 'warm' : 'catching up'}, lag ${formatInteger(lag)}`,
            ])}
          />
        </section>
      )}
    </div>
  )
}

/** The instances, and the tasks. Failing tasks come first. */
export function TasksScreen({ activity, query }: ScreenProps): JSX.Element {
  const resource = useResource<TaskView[]>('/api/tasks', {}, POLL_INTERVAL_MS)
  const isSortedByLag = query.sort === 'lag'
  const matchesSearch = ({ id, owner, inputs }: TaskView): boolean =>
    [id, owner, ...inputs.map(({ topic }) => topic)].some((text) => text?.includes(query.search ?? ''))
  const toolbar = (
    <div class="toolbar">
      <FilterForm fields={[{ name: 'search', label: 'Task, owner or topic' }]} submitText="Filter" />
      <a class="button" href={createUpdateLink({ sort: isSortedByLag ? undefined : 'lag', page: undefined })}>
        {isSortedByLag ? 'Sort by task' : 'Sort by lag'}
      </a>
    </div>
  )
  const renderTasks = (allTasks: readonly TaskView[]): ComponentChildren => {
    if (allTasks.length === 0) return <MessageState title="No tasks">None of the input topics exists yet.</MessageState>
    const tasks = allTasks
      .filter(matchesSearch)
      .sort((a, b) => Number(!a.failure) - Number(!b.failure) || (isSortedByLag ? b.lag - a.lag : 0))
    if (tasks.length === 0) return <MessageState title="No task matches the filter" />
    const [rows, pager] = paginate(tasks, PAGE_SIZE)
    return (
      <>
        <Table
          label="Tasks"
          columns={TASK_COLUMNS}
          rows={rows}
          getRowId={({ id }) => id}
          renderDetails={(task) => <TaskDetails task={task} />}
        />
        {pager}
      </>
    )
  }
  return (
    <ScreenLayout title="Tasks" description="Lag counts the offsets between the last commit and the end of each input.">
      {!!activity?.instances.length && (
        <Card title={formatCount(activity.instances.length, 'instance')}>
          <div class="limited-height">
            <Table
              label="Instances"
              columns={INSTANCE_COLUMNS}
              rows={activity.instances}
              getRowId={({ name, address }) => `${name} ${address}`}
            />
          </div>
        </Card>
      )}
      <Card title={resource.data ? formatCount(resource.data.length, 'task') : 'Tasks'} toolbar={toolbar}>
        <ResourceView resource={resource}>{renderTasks}</ResourceView>
      </Card>
    </ScreenLayout>
  )
}
