import type { JSX } from 'preact'
import type { DevStatus } from '../../src/model/dev.ts'
import { useResource } from '../api.ts'
import { Icon } from '../components/icon.tsx'
import { Card } from '../components/layout.tsx'
import { LoadingState, ResourceView } from '../components/states.tsx'
import { PagerLink } from '../components/table.tsx'
import { escapeInvisible, formatCount } from '../format.ts'
import { createLink } from '../router.ts'
import type { ScreenProps } from '../screens/screen.ts'
import { ExportScreen } from './export.tsx'
import { StepForms } from './forms.tsx'
import { ReceivedList, SentList } from './lists.tsx'
import { useAction } from './requests.ts'
import { TraceScreen } from './trace.tsx'

const STATUS_POLL_INTERVAL_MS = 300

/** The start screen of `millrace dev`, or the trace or the export that the query selects. */
export function RecordsScreen({ application, query }: ScreenProps): JSX.Element {
  const resource = useResource<DevStatus>('/api/dev/status', {}, STATUS_POLL_INTERVAL_MS)
  return (
    <ResourceView resource={resource}>
      {(status) => {
        const { state, version } = status
        if (state === 'invalid') return <Overview status={status} />
        if (query.step !== undefined || query.output !== undefined)
          return <TraceScreen application={application} query={query} version={version} />
        return query.view === 'export' ? <ExportScreen version={version} /> : <Overview status={status} />
      }}
    </ResourceView>
  )
}

function Overview({ status }: { status: DevStatus }): JSX.Element {
  const { modulePath, state, version, stepCount } = status
  const action = useAction()
  const clearSteps = (): void => {
    if (confirm(`Remove ${formatCount(stepCount, 'step')}, with all outputs and state?`))
      void action.send('/api/dev/steps', { method: 'DELETE' })
  }
  return (
    <div class="screen">
      <header class="dev-header">
        <div>
          <h1>Records</h1>
          <p class="muted" role="status">
            {state === 'loading' ? 'Loading' : 'Watching'} <code>{modulePath}</code>
            {state === 'loading'
              ? '…'
              : '. A change reloads it and replays the records. Click a record to see its trace.'}
          </p>
        </div>
        <div class="toolbar">
          <button type="button" class="button" disabled={stepCount === 0} onClick={clearSteps}>
            Clear
          </button>
          <PagerLink
            text="Export as a test"
            href={stepCount > 0 && state !== 'invalid' && createLink('/records', { view: 'export' })}
          />
        </div>
      </header>
      {status.error !== undefined && <Failure status={status} />}
      {state === 'loading' && status.inputs.length === 0 ? (
        <Card>
          <LoadingState text="Starting the topology…" />
        </Card>
      ) : (
        state !== 'invalid' && (
          <div class="dev-layout">
            <StepForms status={status} />
            <SentList version={version} />
            <ReceivedList version={version} />
          </div>
        )
      )}
    </div>
  )
}

function Failure({ status: { state, error, failedStepId, stepCount } }: { status: DevStatus }): JSX.Element {
  return (
    <section class="card failure tone-bad" role="alert">
      <h2>
        <Icon name="warning" />
        {state === 'invalid' ? 'The module cannot be loaded' : 'The topology has stopped'}
      </h2>
      <pre>{escapeInvisible(error!)}</pre>
      <p class="muted">
        Save a fix to reload{stepCount > 0 && `, and to replay ${formatCount(stepCount, 'step')}`}.{' '}
        {failedStepId ? (
          <a href={createLink('/records', { step: failedStepId })}>Show the trace of #{failedStepId}</a>
        ) : null}
      </p>
    </section>
  )
}
