import { SerialQueue } from '#common'
import type { PlacementConfig } from '../config/placement.ts'
import type { OpenedResources } from './assemble.ts'
import { MemberStatusTopic } from './placement/member-status-topic.ts'
import { Placement } from './placement/placement.ts'
import { StandbyThrottle } from './standby/standby-throttle.ts'
import { Standbys, type StandbysDependencies } from './standby/standbys.ts'
import type { TaskManager } from './tasks/task-manager.ts'

/** The components that exist only if `numStandbyReplicas` is set. */
export interface PlacementComponents {
  readonly standbys: Standbys
  readonly statusTopic: MemberStatusTopic
  readonly placement: Placement
}

type SharedDependencies = Pick<StandbysDependencies, 'offsets' | 'member' | 'storeResources' | 'listener' | 'onFailure'>

/** Creates the standbys, which the task manager depends on. `complete` creates the components that depend on it. */
export function assemblePlacement(
  { config, clients, admin, catalog, fetchers, stateDirectory, closing, signal }: OpenedResources,
  settings: PlacementConfig,
  shared: SharedDependencies,
): { standbys: Standbys; complete: (taskManager: TaskManager, onChange: () => void) => PlacementComponents } {
  const throttle = new StandbyThrottle(config.clock)
  const sortedLoads = new SerialQueue()
  const standbys = new Standbys({ ...shared, config, admin, catalog, throttle, sortedLoads, fetcher: fetchers.standby })
  const openWriter = (): ReturnType<typeof clients.statusWriter> => clients.statusWriter()
  const statusTopic = new MemberStatusTopic({
    config,
    offsets: shared.offsets,
    fetcher: fetchers.status!,
    openWriter,
    signal,
  })
  const dependencies = {
    config,
    settings,
    admin,
    catalog,
    stateDirectory,
    standbys,
    statusTopic,
    signal: closing,
  }
  return {
    standbys,
    complete: (taskManager, onChange) => ({
      standbys,
      statusTopic,
      placement: new Placement({ ...dependencies, taskManager, onChange }),
    }),
  }
}
