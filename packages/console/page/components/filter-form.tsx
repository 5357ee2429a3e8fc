import type { JSX } from 'preact'
import { useEffect, useRef } from 'preact/hooks'
import { createUpdateLink, getRoute, updateQuery } from '../router.ts'

/** An input whose value is the query parameter `name`. */
export interface FilterField {
  readonly name: string
  readonly label: string
  readonly isNumeric?: boolean
  readonly suggestions?: readonly string[]
}

interface FilterFormProps {
  readonly fields: readonly FilterField[]
  readonly submitText: string
  /** Called if the form is submitted unchanged. */
  readonly reload?: () => void
}

/** A form that edits query parameters, and returns to the first page. */
export function FilterForm({ fields, submitText, reload }: FilterFormProps): JSX.Element {
  const { query } = getRoute()
  const form = useRef<HTMLFormElement>(null)
  useEffect(
    () => form.current!.reset(),
    fields.map(({ name }) => query[name]),
  )
  const createChanges = (getValue: (name: string) => string | undefined): Record<string, string | undefined> => ({
    ...Object.fromEntries(fields.map(({ name }) => [name, getValue(name)])),
    cursor: undefined,
    page: undefined,
    open: undefined,
  })
  const handleSubmit = (event: SubmitEvent): void => {
    event.preventDefault()
    const formData = new FormData(event.currentTarget as HTMLFormElement)
    const changes = createChanges((name) => (formData.get(name) as string) || undefined)
    if ([...fields.map(({ name }) => name), 'cursor'].every((name) => changes[name] === query[name])) reload?.()
    updateQuery(changes)
  }
  return (
    <form ref={form} class="filter-form" onSubmit={handleSubmit}>
      {fields.map(({ name, label, isNumeric, suggestions }) => (
        <label key={name} class={isNumeric ? 'input narrow' : 'input'}>
          <span>{label}</span>
          <input
            name={name}
            defaultValue={query[name] ?? ''}
            pattern={isNumeric ? '\\d+' : undefined}
            inputMode={isNumeric ? 'numeric' : undefined}
            list={suggestions && `${name}-suggestions`}
            autocomplete="off"
            spellcheck={false}
          />
          {suggestions && (
            <datalist id={`${name}-suggestions`}>
              {suggestions.map((value) => (
                <option key={value} value={value} />
              ))}
            </datalist>
          )}
        </label>
      ))}
      <button type="submit" class="button primary">
        {submitText}
      </button>
      {fields.some(({ name }) => query[name] !== undefined) && (
        <a class="button" href={createUpdateLink(createChanges(() => undefined))}>
          Clear
        </a>
      )}
    </form>
  )
}
