import { randomBytes } from 'node:crypto'
import pg from 'pg'

/** Runs SQL, and returns the rows as lists. */
export type Query = (sql: string) => Promise<any[][]>

/** Calls `action` with a temporary schema, and drops it afterwards. `connection` is for the sink. */
export async function withSchema<T>(url: string, action: (query: Query, connection: object) => Promise<T>): Promise<T> {
  const schema = `release_${randomBytes(5).toString('hex')}`
  const connection = { connectionString: url, options: `-c search_path=${schema}` }
  const client = new pg.Client(connection)
  await client.connect()
  try {
    await client.query(`CREATE SCHEMA ${schema}`)
    return await action(async (text) => (await client.query({ text, rowMode: 'array' })).rows, connection)
  } finally {
    await client.query(`DROP SCHEMA IF EXISTS ${schema} CASCADE`).finally(() => client.end())
  }
}

/** Returns statements that recreate the schema's tables, with their constraints and rows. */
export async function dumpSchema(query: Query): Promise<string[]> {
  const statements: string[] = []
  for (const [table] of await query('SELECT tablename FROM pg_tables WHERE schemaname = current_schema ORDER BY 1')) {
    const columns = await query(`
      SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT NULL' END,
        'DEFAULT ' || pg_get_expr(adbin, adrelid))
      FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
      WHERE attrelid = '${table}'::regclass AND attnum > 0 ORDER BY attnum`)
    const constraints = await query(
      `SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '${table}'::regclass AND contype <> 'n'`,
    )
    const rows = await query(`SELECT quote_literal(to_json(each)::text) FROM ${table} each`)
    statements.push(
      `CREATE TABLE ${table} (${[...columns, ...constraints].join(', ')})`,
      ...rows.map(([row]) => `INSERT INTO ${table} SELECT * FROM json_populate_record(NULL::${table}, ${row})`),
    )
  }
  return statements
}
