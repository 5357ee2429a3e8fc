/** The row of a key. */
export const LOOKUP = 'SELECT entry, time, crc FROM entries WHERE key = ?'

/** The number of rows that one multi-row statement writes. */
export const ROWS_PER_STATEMENT = 32

const repeatPlaceholder = (text: string, count: number): string => new Array<string>(count).fill(text).join()
// SQLite counts inserted and updated rows as one. A call for each update costs a tenth of what a trigger would.
const buildInsertSql = (rows: number): string =>
  `INSERT INTO entries VALUES ${repeatPlaceholder('(?,?,?,?)', rows)} ` +
  'ON CONFLICT DO UPDATE SET entry = excluded.entry, time = excluded.time, crc = excluded.crc + note_update()'
const buildDeleteSql = (rows: number): string => `DELETE FROM entries WHERE key IN (${repeatPlaceholder('?', rows)})`

/** The single-row and multi-row forms of a statement, and the number of parameters per row. */
export interface BatchSql {
  readonly singleRow: string
  readonly multiRow: string
  readonly parametersPerRow: number
}

/** Inserts or replaces rows. */
export const INSERT: BatchSql = {
  singleRow: buildInsertSql(1),
  multiRow: buildInsertSql(ROWS_PER_STATEMENT),
  parametersPerRow: 4,
}

/** Deletes rows by key. */
export const DELETE: BatchSql = {
  singleRow: buildDeleteSql(1),
  multiRow: buildDeleteSql(ROWS_PER_STATEMENT),
  parametersPerRow: 1,
}

/** Writes a key's large entry, and reuses the id of its previous one. */
export const WRITE_LARGE_ENTRY: string =
  'INSERT OR REPLACE INTO large_entries VALUES ' +
  "((SELECT CAST(entry AS INTEGER) FROM entries WHERE key = ? AND typeof(entry) = 'text'), ?)"

const DELETE_LARGE_ENTRY = 'BEGIN DELETE FROM large_entries WHERE id = CAST(old.entry AS INTEGER); END'

/** Deletes unreferenced large entries. Triggers slow down every write, so only a store with such entries has them. */
export const CREATE_TRIGGERS: string = `
  CREATE TEMP TRIGGER IF NOT EXISTS on_delete AFTER DELETE ON entries
    WHEN typeof(old.entry) = 'text' ${DELETE_LARGE_ENTRY};
  CREATE TEMP TRIGGER IF NOT EXISTS on_update AFTER UPDATE OF entry ON entries
    WHEN typeof(old.entry) = 'text' AND (typeof(new.entry) <> 'text' OR CAST(new.entry AS INTEGER) <> CAST(old.entry AS INTEGER))
    ${DELETE_LARGE_ENTRY}`

const EARLIEST = 'FROM entries INDEXED BY by_time WHERE time <= ? ORDER BY time, key'
const DELETE_BY_TIME = 'DELETE FROM entries INDEXED BY by_time WHERE time IS NOT NULL AND'

/** The statements that delete rows in time order. */
export const EXPIRY: Readonly<Record<'nthEarliest' | 'listEarliest' | 'throughTime' | 'throughRow', string>> = {
  nthEarliest: `SELECT time, key ${EARLIEST} LIMIT 1 OFFSET +?`,
  listEarliest: `SELECT group_concat(hex(key)) FROM (SELECT key ${EARLIEST} LIMIT +?)`,
  throughTime: `${DELETE_BY_TIME} time <= ?`,
  throughRow: `${DELETE_BY_TIME} (time, key) <= (?, ?)`,
}

// Without the outer join, SQLite would skip an index entry whose key is corrupted.
const TIME_INDEX = 'entries i INDEXED BY by_time LEFT JOIN entries e ON e.key = i.key'

/**
 * Formats the row `e` as `crc,time,entry length,key length,`, its key and its entry. `index` supplies the key and the
 * time. The entry length is negative for a text, which refers to a row in `large_entries`.
 */
const formatPackedRow = (index: string): string =>
  `concat(e.crc, ',', ${index}.time, ',', iif(typeof(e.entry) = 'text', '-'), octet_length(e.entry), ',', ` +
  `iif(typeof(${index}.key) = 'blob', octet_length(${index}.key)), ',', ${index}.key, e.entry)`

/** What a scan follows: the keys, the time index, or the keys of one time in that index. */
export type ScanKind = 'keys' | 'times' | 'sameTime'

/**
 * Builds the SQL of a scan. `+?` prevents SQLite from replanning the query whenever a limit is bound. A bound on
 * `(time, key)` would be tested on every row, and would filter out a corrupted one.
 */
function buildScanSql(kind: ScanKind, bounded: boolean, reverse: boolean): string {
  const keys = (column: string): string => (bounded ? `${column} >= ? AND ${column} < ?` : `${column} >= ?`)
  const order = reverse ? 'DESC' : 'ASC'
  if (kind === 'keys')
    return `SELECT ${formatPackedRow('e')} AS packed FROM entries e WHERE ${keys('key')} ORDER BY key ${order} LIMIT +?`
  const times = kind === 'times' ? 'i.time >= ? AND i.time <= ?' : `i.time = ? AND i.key ${reverse ? '<' : '>'} ?`
  return (
    `SELECT ${formatPackedRow('i')} AS packed FROM ${TIME_INDEX} WHERE ${times} ` +
    `AND (typeof(i.key) <> 'blob' OR ${keys('+i.key')}) ORDER BY i.time ${order}, i.key ${order} LIMIT +?`
  )
}

/** The two forms of a scan: all its rows in one blob, or a blob for each row. */
export interface ScanSql {
  readonly page: string
  readonly rows: string
}

// An aggregate receives the rows of a subquery with a limit in that subquery's order.
const buildScans = (kind: ScanKind): ScanSql[] =>
  [0, 1, 2, 3].map((bits) => {
    const subquery = buildScanSql(kind, bits > 1, bits % 2 > 0)
    return {
      page: `SELECT CAST(group_concat(packed, '') AS BLOB) FROM (${subquery})`,
      rows: `SELECT CAST(packed AS BLOB) FROM (${subquery})`,
    }
  })
const SCANS = { keys: buildScans('keys'), times: buildScans('times'), sameTime: buildScans('sameTime') }

/** Returns the SQL of a scan, with or without an upper key bound. */
export function getScanSql(kind: ScanKind, bounded: boolean, reverse: boolean): ScanSql {
  return SCANS[kind][(bounded ? 2 : 0) + (reverse ? 1 : 0)]!
}

/** Formats a row as the text `key checksum,time,hex(key)`, which costs much less than an array with a Buffer. */
const formatRowText = (index: string): string =>
  `concat(e.crc >> 32, ',', ${index}.time, ',', iif(typeof(${index}.key) = 'blob', hex(${index}.key)))`

const selectKeyNeighbor = (condition: string, order: string): string =>
  `(SELECT ${formatRowText('e')} FROM entries e WHERE key ${condition} ORDER BY key ${order} LIMIT 1)`

const selectTimeNeighbor = (operator: string, order: string): string =>
  `(SELECT ${formatRowText('i')} FROM ${TIME_INDEX} WHERE i.time IS NOT NULL AND (i.time, i.key) ${operator} (?, ?) ` +
  `ORDER BY i.time ${order}, i.key ${order} LIMIT 1)`

/** The last row before the first key and the first row from the second key, as two row texts with a `;` between. */
export const KEY_NEIGHBORS: string = `SELECT concat(${selectKeyNeighbor('< ?', 'DESC')}, ';', ${selectKeyNeighbor('>= ?', 'ASC')})`

/** Like `KEY_NEIGHBORS`, for two positions (time, key) in the time index. */
export const TIME_NEIGHBORS: string = `SELECT concat(${selectTimeNeighbor('<', 'DESC')}, ';', ${selectTimeNeighbor('>=', 'ASC')})`

/** The row texts of a batch of rows, from a key. */
export const LIST_KEYS: string = `SELECT ${formatRowText('e')} FROM entries e WHERE key >= ? ORDER BY key LIMIT +?`

/** Returns a row if the file may have what a rebuild would lose: a large entry, a spilled chunk, or a row's time. */
export const FIND_UNBUILDABLE_CONTENTS: string =
  "SELECT 1 FROM large_entries UNION ALL SELECT 1 FROM spill UNION ALL SELECT 1 FROM sqlite_schema WHERE name = 'by_time'"
