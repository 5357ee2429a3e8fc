import { crc32 } from 'node:zlib'
import Database from 'better-sqlite3'

/** Rewrites a closed store file in the format of releases 0.1.0 and 0.2.0. */
export function convertToVersion1(file: string) {
  const database = new Database(file)
  database.function('checksum', (key, entry) => crc32(Buffer.concat([key as Buffer, entry as Buffer])) | 0)
  const json = database.prepare('SELECT json FROM state').pluck().get()
  database.exec(`
    UPDATE entries SET entry = (SELECT entry FROM large_entries WHERE id = CAST(entries.entry AS INTEGER))
      WHERE typeof(entry) = 'text';
    UPDATE entries SET crc = checksum(key, entry);
    DROP TABLE large_entries; DROP TABLE spill; DROP TABLE state;
    CREATE TABLE spill (id INTEGER PRIMARY KEY, chunk BLOB);
    CREATE TABLE state (id INTEGER PRIMARY KEY, json TEXT);
    PRAGMA user_version = 1`)
  database.prepare('INSERT INTO state VALUES (0, ?)').run(json)
  database.close()
}
