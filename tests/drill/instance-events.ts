import type { DrillContext, DrillEvent } from './events.ts'

/** Starts or stops the last instance, and waits until the tasks and the standbys are balanced. */
async function scaleTo(count: 2 | 3, { instances, awaitPlacement }: DrillContext): Promise<void> {
  for (const [index, instance] of instances.entries()) {
    if (index >= count) await instance.stop('SIGTERM')
    else if (!instance.isStarted) instance.start()
  }
  await awaitPlacement()
}

/** A third instance joins with an empty disk. The measurement covers its warm-up and all task migrations. */
const scaleOut: DrillEvent = async (context) => {
  await scaleTo(2, context)
  context.instances[2]!.deleteDisk()
  await context.measure(() => scaleTo(3, context))
}

/** Restarts each instance with its state directory, once the previous one has its tasks again and has caught up. */
const restartAllInstances: DrillEvent = async (context) => {
  await scaleTo(3, context)
  await context.measure(async () => {
    for (const instance of context.instances) {
      await instance.stop('SIGTERM')
      await scaleTo(3, context)
      await context.catchUp()
    }
  })
}

const scaleIn: DrillEvent = async (context) => {
  await scaleTo(3, context)
  await context.measure(() => context.instances[2]!.stop('SIGTERM'))
}

const killInstance: DrillEvent = async (context) => {
  await scaleTo(3, context)
  await context.measure(async () => {
    await context.instances[2]!.stop('SIGKILL')
    await context.awaitExpiry()
  })
}

/** The events that affect instances with large state, by name. */
export const INSTANCE_EVENTS: ReadonlyMap<string, DrillEvent> = new Map([
  ['scale-out', scaleOut],
  ['rolling-restart', restartAllInstances],
  ['scale-in', scaleIn],
  ['instance-kill', killInstance],
])
