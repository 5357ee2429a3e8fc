// Opens the store file in the first argument, and sends itself SIGKILL once it has migrated the given number of rows.
import Database from 'better-sqlite3'
import { openDatabase } from '../../src/engine/sqlite-file.ts'

let remainingRows = Number(process.argv[3])
const registerFunction = Database.prototype.function as (name: string, callback: unknown) => Database.Database
Database.prototype.function = function (this: Database.Database, name: string, callback: any) {
  return registerFunction.call(this, name, (key: unknown, time: unknown) => {
    if (--remainingRows === 0) process.kill(process.pid, 'SIGKILL')
    return callback(key, time)
  })
}
openDatabase({ path: process.argv[2], location: {}, timed: true, logged: true })
