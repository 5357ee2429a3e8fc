import * as confluent from '@confluentinc/schemaregistry'
import { RecordHeaders, type Serde, type SerdeContext, type SerdeHookContext } from 'millrace'
import type { SchemaInfo } from 'millrace/serdes/schema-registry'

export const context: SerdeContext & SerdeHookContext = {
  topic: 'orders',
  isKey: false,
  headers: RecordHeaders.empty,
  signal: new AbortController().signal,
}

/** Settings of Confluent's serializers. */
export const VALUE = confluent.SerdeType.VALUE
export const byTopic = { subjectNameStrategyType: confluent.SubjectNameStrategyType.TOPIC }

/** Confluent's own client. */
export function createConfluentClient(url: string, options: object = {}): confluent.SchemaRegistryClient {
  return new confluent.SchemaRegistryClient({ baseURLs: [url], createAxiosDefaults: { proxy: false }, ...options })
}

export function createAvroInfo(json: unknown): SchemaInfo {
  return { schemaType: 'AVRO', schema: JSON.stringify(json) }
}

export function createFramedBytes(id: number, hex: string): Buffer {
  return Buffer.from(`00${id.toString(16).padStart(8, '0')}${hex}`, 'hex')
}

/** Serializes as a sink does, but with no way to set a header. */
export async function write(serde: Serde<any>, value: unknown, serdeContext = context): Promise<Buffer> {
  await serde.prepare?.(serdeContext)
  return Buffer.from(serde.serialize(value, serdeContext)!)
}

export async function read(serde: Serde<any>, bytes: Buffer, serdeContext = context): Promise<any> {
  await serde.ready?.(bytes, serdeContext)
  return serde.deserialize(bytes, serdeContext)
}
