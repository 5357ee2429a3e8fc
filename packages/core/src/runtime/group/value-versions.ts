import type { TopologyPlan } from '../../topology/plan/plan-types.ts'
import { canReadVersion, getVersionRange, UNVERSIONED, type VersionRange } from '../../topology/upgrade/versions.ts'
import { hashName, type MemberToken } from './member-id.ts'

/** A member's token, and the result of its `encodeValueVersions`, which release 0.2.0 lacks. */
type VersionedMember = MemberToken & { readonly valueVersions?: string | undefined }

/** Lists the stores (`s`) and repartition topics (`t`) with versioned values, as `<s|t><hash>-<write>-<min>-<max>`. */
export function encodeValueVersions({ subtopologies, repartitions }: TopologyPlan): string {
  const stores = subtopologies.flatMap(({ stores }) => stores).filter(({ backing }) => backing === 'changelog')
  const ranges = [
    ...stores.map(({ name, description }) => [`s${hashName(name)}`, getVersionRange(description.valueSerde)] as const),
    ...repartitions.map(
      ({ topic, source }) =>
        [`t${hashName(topic)}`, getVersionRange(source.getDeserializers(topic).value.describe?.())] as const,
    ),
  ]
  return ranges
    .filter(([, range]) => range !== UNVERSIONED)
    .map(([id, { writeVersion, minVersion, maxVersion }]) => [id, writeVersion, minVersion, maxVersion].join('-'))
    .sort()
    .join('.')
}

function decodeValueVersions(text: string): Map<string, VersionRange> {
  return new Map(
    Array.from(text.matchAll(/([st][\da-f]+)-(\d+)-(\d+)-(\d+)/g), ([, id, write, min, max]) => [
      id!,
      { writeVersion: Number(write), minVersion: Number(min), maxVersion: Number(max) },
    ]),
  )
}

/** Members with compatible tokens have the same repartition topics, and the same stores unless they list them. */
function hasStoreOrTopic({ mappingHash, storeHashes }: MemberToken, id: string): boolean {
  return id.startsWith('t') || mappingHash === '' || storeHashes.flat().includes(id.slice(1))
}

/** Whether `a` and `b` read each other's values in all stores and topics that both have. True if that is unknown. */
export function areValueVersionsCompatible(a: VersionedMember, b: VersionedMember): boolean {
  if (a.valueVersions === undefined || b.valueVersions === undefined || a.valueVersions === b.valueVersions) return true
  const [rangesOfA, rangesOfB] = [decodeValueVersions(a.valueVersions), decodeValueVersions(b.valueVersions)]
  return [...rangesOfA.keys(), ...rangesOfB.keys()]
    .filter((id) => hasStoreOrTopic(a, id) && hasStoreOrTopic(b, id))
    .every((id) => {
      const [rangeOfA, rangeOfB] = [rangesOfA.get(id) ?? UNVERSIONED, rangesOfB.get(id) ?? UNVERSIONED]
      return canReadVersion(rangeOfA, rangeOfB) && canReadVersion(rangeOfB, rangeOfA)
    })
}
