import { OFFSETS_FORMAT } from '../sql/offsets-table.ts'
import { buildOnConflictClause, quoteIdentifier, type TableSchema } from '../sql/table.ts'
import { type ColumnType, isSentAsJson } from './column-types.ts'

/** Builds a compare-and-set of group $1's positions, with one result row for each success. A NULL start inserts. */
export function buildUpdatePositionsSql(table: string, hasTopicId: boolean): string {
  const includeIfTopicId = (sql: string): string => (hasTopicId ? sql : '')
  return `
    WITH batch AS (
      SELECT * FROM unnest($2::text[], $3::integer[], $4::bigint[], $5::bigint[], $6::bigint[], $7::text[])
        AS batch (topic, partition_number, start_offset, next_offset, watermark, topic_id)
    ), updated AS (
      UPDATE ${table} AS stored
      SET next_offset = batch.next_offset, watermark = batch.watermark ${includeIfTopicId(', topic_id = batch.topic_id')}
      FROM batch
      WHERE stored.group_id = $1 AND stored.topic = batch.topic AND stored.partition_number = batch.partition_number
        AND stored.next_offset = batch.start_offset AND stored.format_version = ${OFFSETS_FORMAT}
      RETURNING 1
    ), inserted AS (
      INSERT INTO ${table} (group_id, topic, partition_number, next_offset, watermark, format_version ${includeIfTopicId(', topic_id')})
      SELECT $1, topic, partition_number, next_offset, watermark, ${OFFSETS_FORMAT} ${includeIfTopicId(', topic_id')}
      FROM batch WHERE start_offset IS NULL
      ON CONFLICT DO NOTHING RETURNING 1
    )
    SELECT 1 FROM updated UNION ALL SELECT 1 FROM inserted`
}

/** Casts a key to its stored representation, which later updates and deletions are compared with. */
function castToStoredType(value: string, { category, is_array, type, declared_type, collation }: ColumnType): string {
  const applyCollation = (sql: string): string => (collation ? `${sql} COLLATE ${collation}` : sql)
  const cast = `${value}::${declared_type}`
  if (declared_type === type) return applyCollation(value)
  // A cast rounds numbers and times as the column does, but truncates text and bits that the column rejects.
  if (category !== 'S' && category !== 'V') return cast
  if (category === 'V' || is_array) return applyCollation(value)
  return applyCollation(`(CASE WHEN rtrim(${value}) = rtrim(${cast}) THEN ${cast} ELSE ${value} END)`)
}

/** Builds one statement for any number of rows. It has one array parameter for each cell of a row. */
export function buildWriteRowsSql(table: string, shape: TableSchema, types: readonly ColumnType[]): string {
  const names = types.map((_, index) => `c${index}`)
  const arrays = types.map((column, index) => `$${index + 1}::${isSentAsJson(column) ? 'json' : column.type}[]`)
  const values = types.map((column, index) => {
    const value = isSentAsJson(column)
      ? `(SELECT v FROM json_to_record(json_build_object('v', c${index})) AS cell (v ${column.type}))`
      : `c${index}`
    return shape.keys.includes(column.name) ? castToStoredType(value, column) : value
  })
  const insert = `INSERT INTO ${table} (${shape.columns.map(quoteIdentifier).join(', ')})`
  if (shape.keys.length === 0) {
    return `${insert} SELECT ${values.join(', ')} FROM unnest(${arrays.join(', ')}) AS batch (${names.join(', ')})`
  }
  const keyNames = shape.keys.map((key) => names[shape.columns.indexOf(key)])
  const keyConditions = shape.keys.map((key, index) => `target.${quoteIdentifier(key)} = latest.${keyNames[index]}`)
  // The server selects each key's last change, because equality depends on the type: 'A1' equals 'a1' in a UUID.
  return `
    WITH batch AS (
      SELECT ${values.map((value, index) => `${value} AS c${index}`).join(', ')}, is_deletion, sequence
      FROM unnest(${arrays.join(', ')}, $${types.length + 1}::boolean[])
        WITH ORDINALITY AS cells (${names.join(', ')}, is_deletion, sequence)
    ), latest AS (
      SELECT DISTINCT ON (${keyNames.join(', ')}) * FROM batch ORDER BY ${keyNames.join(', ')}, sequence DESC
    ), deleted AS (
      DELETE FROM ${table} AS target USING latest WHERE latest.is_deletion AND ${keyConditions.join(' AND ')} RETURNING 1
    )
    ${insert} SELECT ${names.join(', ')} FROM latest
    WHERE NOT is_deletion AND (SELECT count(*) FROM deleted) >= 0 -- Deletes first, to free other unique values.
    ${buildOnConflictClause(shape)}`
}
