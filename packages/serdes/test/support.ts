import { RecordHeaders, type Serde } from '#common'

export const context = {
  topic: 'orders',
  isKey: false,
  headers: RecordHeaders.empty,
  signal: new AbortController().signal,
}

export const write = (serde: Serde<any>, value: unknown) => Buffer.from(serde.serialize(value, context)!)

export const read = (serde: Serde<any>, bytes: Buffer | string) =>
  serde.deserialize(typeof bytes === 'string' ? Buffer.from(bytes, 'hex') : bytes, context)

export const roundTrip = (serde: Serde<any>, value: unknown) => read(serde, write(serde, value))

export const createRecordSchema = (name: string, fields: Record<string, unknown>, ...extraFields: object[]) => ({
  type: 'record',
  name,
  fields: [...Object.entries(fields).map(([name, type]) => ({ name, type })), ...extraFields],
})

export function captureError(action: () => unknown): Error & { code: string } {
  try {
    action()
  } catch (error) {
    return error as Error & { code: string }
  }
  throw new Error('Nothing was thrown.')
}
