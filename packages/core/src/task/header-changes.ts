import type { RecordHeaders } from '#common'

type Change = [name: string, value: Uint8Array | undefined]

function applyChange(headers: RecordHeaders, [name, value]: Change): RecordHeaders {
  return value === undefined ? headers.remove(name) : headers.set(name, value)
}

/** Implements `SerdeContext.setHeader`. It buffers the changes until `applyChanges`. */
export class HeaderChanges {
  /** The names of all headers that the serde has ever changed. They may be needed to deserialize a record's bytes. */
  readonly changedNames = new Set<string>()
  private pending: Change[] | undefined

  setHeader(name: string, value: Uint8Array | undefined): void {
    this.changedNames.add(name)
    this.pending ??= []
    this.pending.push([name, value])
  }

  /** Returns `headers` with the changes since the last call of `clearChanges`. */
  applyChanges(headers: RecordHeaders): RecordHeaders {
    return this.pending === undefined ? headers : this.pending.reduce(applyChange, headers)
  }

  protected clearChanges(): void {
    this.pending = undefined
  }
}
