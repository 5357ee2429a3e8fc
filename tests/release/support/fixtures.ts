import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { SavedCluster } from './scenario-runner.ts'
import type { SavedDirectory, SavedKafka } from './snapshot.ts'

/** Contains one directory for each release, named after the commit. */
export const FIXTURES_DIRECTORY: string = fileURLToPath(new URL('../fixtures', import.meta.url))

/** The state of an application that a release stopped with unfinished work. */
export interface ApplicationFixture extends SavedCluster {
  /** The client id of the release's group member. Absent for cca0c52. */
  readonly memberClientId?: string
  /** The steps that remain. */
  readonly after: string
  /** The release's output when it runs all steps without a restart. */
  readonly expected: string[]
  /** The state directory after a clean close. */
  readonly closedDisk: SavedDirectory
  /** The state directory some commits earlier, copied with its files open to simulate SIGKILL. */
  readonly killedDisk: SavedDirectory
}

/** The data that a release's loader stored. */
export interface LoaderFixture {
  readonly kafka: SavedKafka
  readonly disk: SavedDirectory
  /** Statements that recreate its PostgreSQL tables. */
  readonly sql?: string[]
}

/** The fixtures of one kind, from all releases. */
export function listFixtures<T>(kind: string): { release: string; name: string; path: string; read: () => T }[] {
  return readdirSync(FIXTURES_DIRECTORY)
    .filter((release) => existsSync(join(FIXTURES_DIRECTORY, release, kind)))
    .flatMap((release) =>
      readdirSync(join(FIXTURES_DIRECTORY, release, kind)).map((file) => {
        const path = join(FIXTURES_DIRECTORY, release, kind, file)
        return { release, name: basename(file, '.json'), path, read: () => JSON.parse(readFileSync(path, 'utf8')) }
      }),
    )
}

/** Returns the output that the release produced, without the headers that it took from another key's record. */
export function getExpectedOutput({ expected }: ApplicationFixture): string[] {
  // The release buffered this unmatched record without its own headers.
  return expected.map((line) => (line === 'b=2|null@20{at=90}' ? 'b=2|null@20{}' : line))
}
