import type { StreamsConfig, Topology } from '#core'
import { assertGroupEmpty } from '../cluster/reset.ts'
import { type Session, withSession } from '../cluster/session.ts'
import { CommandError, isUnregisteredSchemaError } from '../errors.ts'
import type { ProgressListener } from '../progress.ts'
import { createTemporaryDirectory } from '../records/temporary-directory.ts'
import { bindTopology } from '../savepoints/layout.ts'
import { quoteName } from '../text-format.ts'
import { StoreSnapshot } from './store-snapshot.ts'
import { fetchStoreTarget } from './store-target.ts'

/** Identifies one store of an application. */
export interface StoreRef {
  readonly topology: Topology<any>
  readonly config: StreamsConfig
  readonly store: string
}

/** The options of every function that reads or changes a store. */
export interface StoreOptions {
  readonly onProgress?: ProgressListener | undefined
}

/** The options of every function that changes a store. */
export interface StoreWriteOptions<Plan> extends StoreOptions {
  /** Whether to write the changes. Default: only the plan is returned. */
  readonly execute?: boolean | undefined
  /** Receives the plan before anything is written. */
  readonly onPlan?: ((plan: Plan) => void) | undefined
}

/** What a store operation works with. `directory` is temporary, and only its owner can read it. */
export interface StoreSession {
  readonly session: Session
  readonly snapshot: StoreSnapshot
  readonly directory: string
  readonly onProgress: ProgressListener
}

/** Loads the store, runs `operation`, and deletes the temporary files. With `write`, the group must have no members. */
export async function withStoreSession<T>(
  { topology, config, store }: StoreRef,
  { onProgress = () => {}, execute }: Omit<StoreWriteOptions<never>, 'onPlan'>,
  access: 'read' | 'write',
  operation: (storeSession: StoreSession) => Promise<T>,
): Promise<T> {
  const boundTopology = bindTopology(topology, config)
  return withSession(
    config,
    async (session) => {
      if (access === 'write') await assertGroupEmpty(session)
      const target = await fetchStoreTarget(
        session,
        boundTopology,
        store,
        access === 'write' ? 'uncommitted' : 'committed',
      )
      const snapshot = new StoreSnapshot(session, target)
      using directory = createTemporaryDirectory()
      try {
        await snapshot.prepareSerdes(access === 'read' || !execute).catch((error) => {
          if (access === 'read' || execute || !isUnregisteredSchemaError(error)) throw error
          throw new CommandError(
            'NOT_FOUND',
            `A schema of the store ${quoteName(store)} is not registered, and a plan needs its id. Register it, or add --execute, which ` +
              'registers it unless autoRegister is off, and checks every entry before it writes one.',
          )
        })
        await snapshot.load(directory.path, onProgress)
        return await operation({ session, snapshot, directory: directory.path, onProgress })
      } finally {
        snapshot.close()
      }
    },
    onProgress,
  )
}

/** Throws if the group has members. An instance that started during the write may have restored only a part of it. */
export async function assertNoInstanceStarted({ admin, applicationId }: Session): Promise<void> {
  if ((await admin.describeGroup(applicationId)).members.length === 0) return
  throw new CommandError(
    'APPLICATION_RUNNING',
    'An instance started while the changelog was being written, so its store may lack the change. Stop every instance, and run the command again.',
  )
}
