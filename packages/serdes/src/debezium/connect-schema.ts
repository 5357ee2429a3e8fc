import type { AvroType } from '../avro/types.ts'
import {
  type Conversion,
  convertDate,
  convertDecimal,
  convertVariableDecimal,
  createArrayConversion,
  createTimeConversion,
  createTimestampConversion,
  toInteger,
  toJsonValue,
} from './conversions.ts'

/** A Kafka Connect schema, in the form of the JSON converter's envelope. */
export interface ConnectSchema {
  readonly type?: string
  readonly name?: string | undefined
  readonly field?: string
  readonly parameters?: { readonly scale?: string | number } | undefined
  readonly fields?: readonly ConnectSchema[]
  readonly items?: ConnectSchema | undefined
}

/** The conversion of each column, by name. */
export type ColumnConversions = ReadonlyMap<string, Conversion>

const CONVERSIONS_BY_NAME = new Map<string | undefined, Conversion>([
  ['io.debezium.data.VariableScaleDecimal', convertVariableDecimal],
  ['io.debezium.time.Date', convertDate],
  ['io.debezium.time.Time', createTimeConversion(3)],
  ['io.debezium.time.MicroTime', createTimeConversion(6)],
  ['io.debezium.time.NanoTime', createTimeConversion(9)],
  ['io.debezium.time.Timestamp', createTimestampConversion(3)],
  ['io.debezium.time.MicroTimestamp', createTimestampConversion(6)],
  ['io.debezium.time.NanoTimestamp', createTimestampConversion(9)],
  ['org.apache.kafka.connect.data.Date', convertDate],
  ['org.apache.kafka.connect.data.Time', createTimeConversion(3)],
  ['org.apache.kafka.connect.data.Timestamp', createTimestampConversion(3)],
])

function createConversion({ type, name, parameters, items }: ConnectSchema): Conversion {
  if (items) return createArrayConversion(createConversion(items))
  const scale = Number(parameters?.scale)
  if (name === 'org.apache.kafka.connect.data.Decimal') return (raw) => convertDecimal(raw, scale)
  return CONVERSIONS_BY_NAME.get(name) ?? (type === 'int64' ? toInteger : toJsonValue)
}

/** Creates the conversions of a key's columns, or of the row in a change event. */
export function createColumnConversions(schema: ConnectSchema, isKey: boolean): ColumnConversions {
  const row = isKey ? schema : schema.fields?.find(({ field }) => field === 'after')
  return new Map(row?.fields?.map((column) => [column.field!, createConversion(column)]))
}

/** Recovers the Connect schema from the attributes that Avro converters add. `depth` bounds recursive types. */
export function toConnectSchema(avroType: AvroType, depth = 0): ConnectSchema {
  const type = avroType.branches.find(({ kind }) => kind !== 'null') ?? avroType
  if (depth > 4) return {}
  return {
    name: type.attributes?.['connect.name'] ?? type.name,
    parameters: type.attributes?.['connect.parameters'] ?? type.attributes,
    fields: type.fields.map((field) => ({ ...toConnectSchema(field.type, depth + 1), field: field.name })),
    items: type.kind === 'array' ? toConnectSchema(type.element!, depth + 1) : undefined,
  }
}
