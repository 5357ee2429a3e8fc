import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import type { Activity } from '../src/model/activity.ts'
import type { ApplicationView } from '../src/model/application.ts'
import { type ApiError, POLL_INTERVAL_MS, useResource } from './api.ts'
import { Badge, type Tone } from './components/badge.tsx'
import { Banner, ErrorState, LoadingState, MessageState } from './components/states.tsx'
import { ThemeButton } from './components/theme-button.tsx'
import { formatCount } from './format.ts'
import { createLink, useRoute } from './router.ts'
import { SCREENS } from './screens/index.ts'

const STATE_TONES: Readonly<Record<Activity['state'], Tone>> = {
  stable: 'good',
  rebalancing: 'warning',
  stopped: 'neutral',
  unknown: 'neutral',
}

/** The shell: the navigation, the banners and the current screen. */
export function App(): JSX.Element {
  const { path, query } = useRoute()
  const applicationResource = useResource<ApplicationView>('/api/application', {}, POLL_INTERVAL_MS)
  const { data: activity, error: activityError } = useResource<Activity>('/api/activity', {}, POLL_INTERVAL_MS)
  const { data: application, error: serverError } = applicationResource
  const screens = application
    ? SCREENS.filter(({ command = application.command }) => command === application.command)
    : []
  const screen = path === '/' ? screens[0] : screens.find((candidate) => candidate.path === path)
  const main = useRef<HTMLElement>(null)
  const error = serverError ?? activityError

  useEffect(() => {
    document.title = [screen?.title, application?.applicationId, 'Millrace'].filter(Boolean).join(' · ')
  }, [screen, application?.applicationId])

  useEffect(() => main.current!.scrollTo(0, 0), [path, query.name, query.page, query.step, query.output])

  function renderContent(): JSX.Element {
    if (!application)
      return serverError ? <ErrorState {...applicationResource} error={serverError} /> : <LoadingState />
    if (!screen) return <MessageState title="There is no such screen">Choose one in the navigation.</MessageState>
    return <screen.Component application={application} activity={activity} query={query} />
  }

  return (
    <>
      <button type="button" class="button skip-button" onClick={() => main.current!.focus()}>
        Skip to content
      </button>
      <header class="top-bar">
        <a class="brand" href={createLink('/')}>
          <img src="/icon.svg" alt="Millrace" width="26" height="26" />
          <span class="truncate">{application?.applicationId ?? 'Millrace'}</span>
        </a>
        <nav aria-label="Screens">
          {screens.map((entry) => (
            <a key={entry.path} href={createLink(entry.path)} aria-current={entry === screen ? 'page' : undefined}>
              {entry.title}
            </a>
          ))}
        </nav>
        {application && (error || activity?.brokerError) ? (
          <Badge tone="bad">unreachable</Badge>
        ) : (
          activity && <GroupState activity={activity} />
        )}
        <ThemeButton />
      </header>
      {application && (serverError || !screen?.showsOwnState) && <Banners activity={activity} error={error} />}
      <main ref={main} tabIndex={-1}>
        {renderContent()}
      </main>
    </>
  )
}

function GroupState({ activity: { state, instances, failingTaskCount } }: { activity: Activity }): JSX.Element {
  return (
    <div class="group-state">
      <span class="muted">{formatCount(instances.length, 'instance')}</span>
      {failingTaskCount > 0 && (
        <a href={createLink('/tasks')}>
          <Badge tone="bad">{formatCount(failingTaskCount, 'failing task')}</Badge>
        </a>
      )}
      <Badge tone={STATE_TONES[state]}>{state}</Badge>
    </div>
  )
}

function Banners({ activity, error }: { activity: Activity | undefined; error: ApiError | undefined }): JSX.Element {
  if (error) return <Banner tone="bad">{error.message}</Banner>
  const { brokerError, missingTopics = [], instances = [] } = activity ?? {}
  const unreachableInstances = instances.filter((instance) => instance.error !== undefined)
  const [firstInstance] = unreachableInstances
  return (
    <>
      {brokerError && (
        <Banner tone="bad">
          <strong>The brokers are unreachable,</strong> so owners and lag are out of date. {brokerError}
        </Banner>
      )}
      {activity?.state === 'stopped' && !brokerError && (
        <Banner tone="neutral">
          <strong>No instance is running.</strong> Lag, topics, dead letters and committed state come from the brokers.
        </Banner>
      )}
      {missingTopics.length > 0 && (
        <Banner tone="warning">
          <strong>These topics do not exist:</strong> {missingTopics.join(', ')}
        </Banner>
      )}
      {firstInstance && (
        <Banner tone="warning">
          <strong>
            Cannot reach {unreachableInstances.length} of {formatCount(instances.length, 'instance')},
          </strong>{' '}
          so figures per node are incomplete. {firstInstance.name}: {firstInstance.error}{' '}
          <a href={createLink('/tasks')}>Show instances</a>
        </Banner>
      )}
    </>
  )
}
