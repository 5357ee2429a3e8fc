import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { DevStatus, RecordForm } from '../../src/model/dev.ts'
import { Card } from '../components/layout.tsx'
import { escapeInvisible, formatCount, formatTime } from '../format.ts'
import { formatUrl } from '../router.ts'
import { type Action, useAction } from './requests.ts'

const UNITS_MS = { milliseconds: 1, seconds: 1000, minutes: 60_000, hours: 3_600_000, days: 86_400_000 }

/** The form's text, which survives a visit to a trace. */
let savedForm: RecordForm = { topic: '', key: '', value: '', timestamp: '', headers: '' }

function ActionError({ action: { error } }: { action: Action }): JSX.Element | null {
  return error === undefined ? null : (
    <p class="error-text" role="alert">
      {escapeInvisible(error)}
    </p>
  )
}

/** The forms that send records and advance the clock. */
export function StepForms({ status }: { status: DevStatus }): JSX.Element {
  const { inputs } = status
  const [form, setForm] = useState(savedForm)
  useEffect(() => {
    savedForm = form
  }, [form])
  const hasPattern = inputs.some(({ isPattern }) => isPattern)
  const names = inputs.filter(({ isPattern }) => !isPattern).map(({ name }) => name)
  const topic = hasPattern || names.includes(form.topic) ? form.topic : (names[0] ?? '')
  const input = inputs.find(({ name }) => name === topic)
  const isDisabled = status.state !== 'running'
  const action = useAction()
  const bind = (name: keyof RecordForm) => ({
    value: name === 'topic' ? topic : form[name],
    onInput: ({ currentTarget }: Event) => {
      const { value } = currentTarget as HTMLInputElement
      setForm((previous) => ({ ...previous, [name]: value }))
    },
    autocomplete: 'off',
    spellcheck: false,
  })
  const handleSubmit = (event: Event): void => {
    event.preventDefault()
    if (!isDisabled && !action.isPending)
      void action.send('/api/dev/record', { method: 'POST', body: new URLSearchParams({ ...form, topic }) })
  }
  const renderLabel = (name: keyof RecordForm, text: string, hint?: ComponentChildren): JSX.Element => (
    <div class="field-label">
      <label for={`record-${name}`}>{text}</label>
      <small>{hint}</small>
    </div>
  )
  const describeFormat = (serde = 'JSON'): string =>
    ['string', 'uuid', 'bytes'].includes(serde) ? 'text' : /^json$/i.test(serde) ? 'JSON' : `${serde} as JSON`

  return (
    <div class="stack">
      <Card title="Send a record">
        <form
          class="dev-form"
          aria-label="Send a record"
          onSubmit={handleSubmit}
          onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && handleSubmit(event)}
        >
          {renderLabel(
            'topic',
            'Topic',
            input?.lastRecord && (
              <button type="button" class="link-button" onClick={() => setForm(input.lastRecord!)}>
                Copy the last record
              </button>
            ),
          )}
          {hasPattern ? (
            <input
              id="record-topic"
              required
              list="record-topics"
              placeholder={inputs.map(({ name }) => name).join(', ')}
              {...bind('topic')}
            />
          ) : (
            <select id="record-topic" {...bind('topic')}>
              {names.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )}
          <datalist id="record-topics">
            {names.map((name) => (
              <option key={name} value={name} />
            ))}
          </datalist>
          {renderLabel('key', 'Key', input && describeFormat(input.keySerde))}
          <input id="record-key" class="code" placeholder="null" {...bind('key')} />
          {renderLabel('value', 'Value', input && describeFormat(input.valueSerde))}
          <textarea id="record-value" class="code" rows={4} placeholder="null" {...bind('value')} />
          {renderLabel('timestamp', 'Timestamp', 'milliseconds or ISO 8601')}
          <input
            id="record-timestamp"
            class="code"
            placeholder={new Date(status.clockMs).toJSON()}
            {...bind('timestamp')}
          />
          {renderLabel('headers', 'Headers', 'JSON object')}
          <input id="record-headers" class="code" placeholder="{}" {...bind('headers')} />
          <ActionError action={action} />
          <button type="submit" class="button primary" disabled={isDisabled} aria-busy={action.isPending}>
            Send
          </button>
        </form>
        <FileForm topic={topic} isDisabled={isDisabled} />
      </Card>
      <ClockForm status={status} />
    </div>
  )
}

function FileForm({ topic, isDisabled }: { topic: string; isDisabled: boolean }): JSX.Element {
  const action = useAction()
  const [message, setMessage] = useState<string>()
  const handleChange = async ({ currentTarget }: Event): Promise<void> => {
    const element = currentTarget as HTMLInputElement
    const [file] = element.files!
    if (!file) return
    setMessage(`Sending ${file.name}…`)
    const url = formatUrl('/api/dev/file', { name: file.name, topic: topic || undefined })
    const recordCount = await action.send<number>(url, { method: 'POST', body: file })
    setMessage(
      recordCount === undefined
        ? 'No record was sent.'
        : `Sent ${formatCount(recordCount, 'record')} from ${file.name}.`,
    )
    // Otherwise choosing the same file again would not be a change.
    element.value = ''
  }
  return (
    <div class="dev-form">
      <label class="button file-button">
        Load a JSON Lines file…
        <input type="file" class="visually-hidden" disabled={isDisabled || action.isPending} onChange={handleChange} />
      </label>
      <ActionError action={action} />
      <small role="status">
        {message ?? 'One {"key": …, "value": …} per line; "topic" and "timestamp" are optional.'}
      </small>
    </div>
  )
}

function ClockForm({ status }: { status: DevStatus }): JSX.Element {
  const action = useAction()
  const [unit, setUnit] = useState('minutes')
  const handleSubmit = (event: SubmitEvent): void => {
    event.preventDefault()
    const fields = new FormData(event.currentTarget as HTMLFormElement)
    const durationMs = Number(fields.get('amount')) * UNITS_MS[unit as keyof typeof UNITS_MS]
    if (!action.isPending) void action.send(formatUrl('/api/dev/clock', { durationMs }), { method: 'POST' })
  }
  return (
    <Card title="Wall clock" toolbar={<span class="muted numeric">{formatTime(status.clockMs)} UTC</span>}>
      <form class="dev-form" aria-label="Wall clock" onSubmit={handleSubmit}>
        <div class="clock-fields">
          <input name="amount" type="number" aria-label="Amount" required min={1} max={999_999} defaultValue="1" />
          <select
            name="unit"
            aria-label="Unit"
            value={unit}
            onInput={({ currentTarget }) => setUnit(currentTarget.value)}
          >
            {Object.keys(UNITS_MS).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
          <button type="submit" class="button" disabled={status.state !== 'running'}>
            Advance
          </button>
        </div>
        <ActionError action={action} />
      </form>
    </Card>
  )
}
