import type { Serde, SerdeDescription } from '#common'

/** Creates a wrapping serde's `describe`, and its `prepare` and `ready` if `inner` has them. */
export function createDelegatingHooks(
  name: string,
  inner: Serde<any>,
  getInnerBytes: (bytes: Buffer) => (Buffer | null)[],
): Pick<Serde<unknown>, 'describe' | 'prepare' | 'ready'> {
  const hooks: ReturnType<typeof createDelegatingHooks> = {
    describe(): SerdeDescription {
      const description = inner.describe?.() ?? { name: 'unknown' }
      return { ...description, name: `${name}<${description.name}>` }
    },
  }
  if (inner.prepare) hooks.prepare = (context) => inner.prepare!(context)
  if (inner.ready) {
    hooks.ready = (bytes, context) => {
      const pending = tryGetInnerBytes(bytes, getInnerBytes).flatMap(
        (part) => (part && inner.ready!(part, context)) ?? [],
      )
      return pending.length === 0 ? undefined : Promise.all(pending).then(() => {})
    }
  }
  return hooks
}

// Malformed bytes are a bad record, which is for `deserialize` to report. A throw from `ready` would fail the task.
function tryGetInnerBytes(bytes: Buffer, getInnerBytes: (bytes: Buffer) => (Buffer | null)[]): (Buffer | null)[] {
  try {
    return getInnerBytes(bytes)
  } catch {
    return []
  }
}
