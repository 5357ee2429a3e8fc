import type { ComponentChildren, JSX } from 'preact'
import type { TaskHotKeysView } from '../../src/model/records.ts'
import { POLL_INTERVAL_MS, useResource } from '../api.ts'
import { Meter } from '../components/charts.tsx'
import { FilterForm } from '../components/filter-form.tsx'
import { Card, ScreenLayout } from '../components/layout.tsx'
import { FieldText } from '../components/records.tsx'
import { MessageState, ResourceView } from '../components/states.tsx'
import { paginate } from '../components/table.tsx'
import { formatCount, formatPercent, formatRate } from '../format.ts'
import { createLink, createUpdateLink } from '../router.ts'
import type { ScreenProps } from './screen.ts'

const PAGE_SIZE = 24
const SKEWED_SHARE = 0.25

function TaskCard({ task: { taskId, sampleCount, rate, keys } }: { task: TaskHotKeysView }): JSX.Element {
  const partition = taskId.split('_')[1]
  const hasSeveralTopics = keys.some(({ topic }) => topic !== keys[0]!.topic)
  const summary = (
    <span class="muted">
      {rate === null ? '' : `${formatRate(rate)} · `}
      {formatCount(sampleCount, 'sample')}
    </span>
  )
  return (
    <Card title={`Task ${taskId}`} toolbar={summary}>
      {keys.length === 0 && (
        <p class="card-text muted">{sampleCount === 0 ? 'No recent records.' : 'No key has 1% of the records.'}</p>
      )}
      <ol class="hot-keys">
        {keys.map(({ topic, key, share }) => (
          <li key={`${topic} ${key.text}`}>
            <span class="truncate">
              <a href={createLink('/topics', { name: topic, partition, key: key.text })} title={topic}>
                <FieldText field={key} />
              </a>
              {hasSeveralTopics && <small> {topic}</small>}
            </span>
            <Meter fraction={share} tone={share >= SKEWED_SHARE ? 'warning' : 'accent'} />
            <span class="numeric">{formatPercent(share)}</span>
          </li>
        ))}
      </ol>
    </Card>
  )
}

/** The most frequent input keys of each task. */
export function HotKeysScreen({ query }: ScreenProps): JSX.Element {
  const resource = useResource<TaskHotKeysView[]>('/api/hot-keys', {}, POLL_INTERVAL_MS)
  const isSortedByTask = query.sort === 'task'
  const getTopKeyRate = ({ rate, keys }: TaskHotKeysView): number =>
    isSortedByTask ? 0 : (rate || 1e-6) * (keys[0]?.share ?? 0)
  const renderTasks = (allTasks: readonly TaskHotKeysView[]): ComponentChildren => {
    const tasks = allTasks
      .filter(({ taskId }) => taskId.includes(query.search ?? ''))
      .sort((a, b) => getTopKeyRate(b) - getTopKeyRate(a) || a.taskId.localeCompare(b.taskId, 'en', { numeric: true }))
    if (tasks.length === 0)
      return (
        <Card>
          <MessageState title={allTasks.length > 0 ? 'No task matches the filter' : 'No samples'}>
            {allTasks.length === 0 && 'Hot keys come from the instances, and no reachable instance runs a task.'}
          </MessageState>
        </Card>
      )
    const [pageTasks, pager] = paginate(tasks, PAGE_SIZE)
    return (
      <>
        <div class="card-grid">
          {pageTasks.map((task) => (
            <TaskCard key={task.taskId} task={task} />
          ))}
        </div>
        {pager}
      </>
    )
  }
  return (
    <ScreenLayout
      title="Hot keys"
      description="Each key's share of its task's input, estimated from a sample of about the last minute."
    >
      <div class="toolbar">
        <FilterForm fields={[{ name: 'search', label: 'Task' }]} submitText="Filter" />
        <a class="button" href={createUpdateLink({ sort: isSortedByTask ? undefined : 'task', page: undefined })}>
          {isSortedByTask ? 'Sort by hottest key' : 'Sort by task'}
        </a>
      </div>
      <ResourceView resource={resource}>{renderTasks}</ResourceView>
    </ScreenLayout>
  )
}
