import { type ComponentChildren, Fragment, type JSX } from 'preact'
import { formatInteger } from '../format.ts'
import { createUpdateLink, getRoute, updateQuery } from '../router.ts'
import { Icon } from './icon.tsx'

export interface Column<T> {
  readonly title: string
  readonly isNumeric?: boolean
  /** A CSS width. Columns without one share the rest. */
  readonly width?: string
  render(row: T): ComponentChildren
}

interface TableProps<T> {
  readonly label: string
  readonly columns: readonly Column<T>[]
  readonly rows: readonly T[]
  getRowId(row: T): string
  /** Makes rows expandable. The id of the expanded row is the query parameter `open`. */
  readonly renderDetails?: (row: T) => ComponentChildren
}

export function Table<T>({ label, columns, rows, getRowId, renderDetails }: TableProps<T>): JSX.Element {
  const openRowId = renderDetails && getRoute().query.open
  const toggleRow = (id: string): void => updateQuery({ open: id === openRowId ? undefined : id }, 'replace')
  const handleRowClick = ({ target }: MouseEvent, id: string): void => {
    if (!(target as Element).closest('a, button') && getSelection()?.isCollapsed) toggleRow(id)
  }
  return (
    <div class="table-container">
      <table aria-label={label} class={renderDetails && 'expandable'}>
        <thead>
          <tr>
            {renderDetails && <th class="toggle-cell" aria-label="Details" />}
            {columns.map(({ title, isNumeric, width }) => (
              <th key={title} scope="col" class={isNumeric ? 'numeric' : undefined} style={{ width }}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => {
            const id = getRowId(row)
            const isOpen = id === openRowId
            return (
              <Fragment key={id}>
                <tr
                  class={isOpen ? 'row open' : 'row'}
                  onClick={renderDetails && ((event) => handleRowClick(event, id))}
                >
                  {renderDetails && (
                    <td class="toggle-cell">
                      <button
                        type="button"
                        class="icon-button"
                        aria-label={`Details of ${id}`}
                        aria-expanded={isOpen}
                        onClick={() => toggleRow(id)}
                      >
                        <Icon name="chevron" />
                      </button>
                    </td>
                  )}
                  {columns.map(({ title, isNumeric, render }) => (
                    <td key={title} class={isNumeric ? 'numeric' : undefined}>
                      {render(row)}
                    </td>
                  ))}
                </tr>
                {isOpen && (
                  <tr class="details">
                    <td colSpan={columns.length + 1}>{renderDetails!(row)}</td>
                  </tr>
                )}
              </Fragment>
            )
          })}
        </tbody>
      </table>
    </div>
  )
}

/** Returns the items of the page that the query parameter `page` selects, and the links to the adjacent pages. */
export function paginate<T>(
  items: readonly T[],
  pageSize: number,
): [pageItems: readonly T[], pager: ComponentChildren] {
  const pageCount = Math.ceil(items.length / pageSize)
  if (pageCount <= 1) return [items, undefined]
  const pageNumber = Math.min(Math.max(1, Math.trunc(Number(getRoute().query.page)) || 1), pageCount)
  const startIndex = (pageNumber - 1) * pageSize
  const pageItems = items.slice(startIndex, startIndex + pageSize)
  return [
    pageItems,
    <nav key="pager" class="pager" aria-label="Pages">
      <span class="muted">
        {formatInteger(startIndex + 1)}–{formatInteger(startIndex + pageItems.length)} of {formatInteger(items.length)}
      </span>
      <PagerLink text="Previous" href={pageNumber > 1 && createUpdateLink({ page: pageNumber - 1 })} />
      <PagerLink text="Next" href={pageNumber < pageCount && createUpdateLink({ page: pageNumber + 1 })} />
    </nav>,
  ]
}

/** A link that looks like a button, and is disabled without `href`. */
export function PagerLink({ text, href }: { text: string; href: string | false }): JSX.Element {
  return href ? (
    <a class="button" href={href}>
      {text}
    </a>
  ) : (
    <button type="button" class="button" disabled>
      {text}
    </button>
  )
}
