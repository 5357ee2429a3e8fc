import type { Field, RecordView } from '#console'
import type { Decoded } from '../records/decoding.ts'
import { formatData, type OutputItem } from '../records/listing.ts'

const MAX_FIELD_CHARACTERS = 32_768

/** The number of records or entries in a page. */
export const PAGE_SIZE = 50

/** Formats a key or value as `millrace peek` does. */
export function toField(decoded: Decoded): Field {
  const field =
    'data' in decoded
      ? { text: formatData(decoded.data), isJson: typeof decoded.data !== 'string' }
      : { text: `0x${decoded.bytes}`, isJson: false, error: decoded.cause }
  if (field.text.length <= MAX_FIELD_CHARACTERS) return field
  return { ...field, text: field.text.slice(0, MAX_FIELD_CHARACTERS), isJson: false, isTruncated: true }
}

/** Converts the result of `decodeRow` or `decodeItem`. */
export function toRecordView(partition: number, offset: number | undefined, item: OutputItem): RecordView {
  const getField = (name: 'key' | 'value'): Field =>
    toField(
      name in item ? { data: item[name] } : { bytes: `${item[`${name}Bytes`]}`, cause: `${item[`${name}Error`]}` },
    )
  return {
    partition,
    offset,
    timestamp: item.timestamp as number,
    key: getField('key'),
    window: item.window as RecordView['window'],
    value: getField('value'),
    headers: (item.headers as [string, unknown][]).map(([name, data]) => [name, toField({ data }).text]),
  }
}
