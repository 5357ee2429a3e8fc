import type * as Pg from 'pg'
import { StorageError } from '../model/errors.ts'
import { quoteIdentifier } from '../sql/table.ts'

/** A column's type, with domains resolved to their base types. Type names are server-generated SQL. */
export interface ColumnType {
  readonly name: string
  /** Without length or precision, because a cast to `varchar(3)` would truncate a value that the column rejects. */
  readonly type: string
  /** With length and precision. */
  readonly declared_type: string
  /** Null for the default. */
  readonly collation: string | null
  readonly is_array: boolean
  /** The type itself, or that of an array's elements. */
  readonly scalar_type: string
  /** The `typcategory` of `scalar_type`: C for composite types, D for dates and times, S for text, V for bits. */
  readonly category: string
  /** The separator of array elements of this type. */
  readonly delimiter: string
  /** The fields of `scalar_type`, if it is a composite type. */
  readonly fields?: readonly ColumnType[]
  /** The number of fractional digits of `money`, which depends on the server's locale. */
  readonly money_scale: number
}

// Each recursion resolves one domain to its base type, or an array to its element type.
const SELECT_COLUMN_TYPES = `
  WITH RECURSIVE step AS (
    SELECT attname, attcollation, atttypid AS type_id, atttypmod AS modifier, NULL::oid AS array_id
    FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attname, attcollation, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
      CASE WHEN array_id IS NULL THEN greatest(modifier, typtypmod) ELSE modifier END,
      coalesce(array_id, CASE WHEN typtype <> 'd' THEN type_id END)
    FROM step JOIN pg_type ON oid = type_id WHERE typtype = 'd' OR typcategory = 'A'
  )
  SELECT attname AS name, format_type(coalesce(array_id, type_id), -1) AS type,
    format_type(coalesce(array_id, type_id), modifier) AS declared_type,
    (SELECT format('%s.%I', collnamespace::regnamespace, collname) FROM pg_collation
      WHERE oid = attcollation AND collname <> 'default') AS collation,
    array_id IS NOT NULL AS is_array, format_type(type_id, -1) AS scalar_type, typcategory AS category,
    typdelim AS delimiter, scale(0::money::numeric) AS money_scale, nullif(typrelid, 0)::text AS relation_id
  FROM step JOIN pg_type ON oid = type_id WHERE typtype <> 'd' AND typcategory <> 'A'`

/** Returns the types of the columns of a table, or of the fields of a composite type. */
async function readAttributeTypes(client: Pg.PoolClient, relation: string): Promise<ColumnType[]> {
  const { rows } = await client.query<ColumnType & { relation_id: string | null }>(SELECT_COLUMN_TYPES, [relation])
  const types: ColumnType[] = []
  for (const { relation_id, ...type } of rows)
    types.push(relation_id === null ? type : { ...type, fields: await readAttributeTypes(client, relation_id) })
  return types
}

/** Returns the types of `columns`, in order. `table` must be quoted already. */
export async function readColumnTypes(
  client: Pg.PoolClient,
  table: string,
  columns: readonly string[],
): Promise<ColumnType[]> {
  const rows = await readAttributeTypes(client, table)
  return columns.map((column) => {
    const columnType = rows.find(({ name }) => name === column)
    if (columnType) return columnType
    const message = `Table ${table} has no column "${column}". It has ${rows.map(({ name }) => quoteIdentifier(name)).join(', ')}.`
    throw new StorageError('STORAGE_FAILED', 'fatal', message)
  })
}

/**
 * A column's cells are sent as one array. SQL has no arrays of arrays, `unnest` would expand a composite value into
 * several columns, and `box` has a different delimiter. Such cells are sent as JSON, which the server converts.
 */
export function isSentAsJson({ is_array, category, delimiter }: ColumnType): boolean {
  return is_array || category === 'C' || delimiter !== ','
}
