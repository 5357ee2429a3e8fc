import { createHash } from 'node:crypto'
import type { TopologyPlan } from '../../topology/plan/plan-types.ts'
import type { AssignmentStrategy } from './assignment-strategy.ts'

const STORE_HASH_LENGTH = 6
// Every request contains the client id, so a longer list is omitted. Any change of stores is then incompatible.
const MAX_LISTED_STORES = 256
const MEMBER_ID_PATTERN =
  /^([^~+@]+)(?:@([^~+]*))?\+(task|partition|[1-9]\d*)\.([\da-f]*)\.([\da-f-]*)\.([\da-f]*)~([\da-f]+)~([^~]*)$/

/** The part of a member id that determines whether two members may run tasks concurrently. */
export interface MemberToken {
  /**
   * A hash of the topology's fingerprint and the task-to-slot mapping, or the fingerprint itself for the identity
   * mapping. Releases compare it with each other, and it is part of a static member's instance id.
   */
  readonly version: string
  /** `partition`, `task`, or the number of slot topics. */
  readonly strategyName: string
  /** A hash of the mapping alone. Empty if the member does not list its stores. */
  readonly mappingHash: string
  /** The hashes of the store names of each sub-topology, ordered by assignment topic. */
  readonly storeHashes: readonly (readonly string[])[]
}

/** The fields that an instance encodes in its group member's client id. */
export interface MemberId extends MemberToken {
  readonly clientId: string
  /** See `encodeValueVersions`. Release 0.2.0 has none, and parses it as part of `clientId`. */
  readonly valueVersions?: string | undefined
  readonly applicationServer: string | undefined
  /** The key of its records in the status topic. Empty unless slot topics are used. */
  readonly statusKey: string
}

function computeHash(text: string, length = 12): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length)
}

/** Returns the hash that stands for a store or a topic in a member id. */
export function hashName(name: string): string {
  return computeHash(name, STORE_HASH_LENGTH)
}

/** Computes `MemberToken.version`. */
export function computeVersion(fingerprint: string, strategy: AssignmentStrategy): string {
  return strategy.isIdentityMapping ? fingerprint : computeHash(fingerprint + strategy.signature)
}

/** Creates the token of a member that runs the topology with `strategy`. */
export function createToken({ fingerprint, subtopologies }: TopologyPlan, strategy: AssignmentStrategy): MemberToken {
  const stores = subtopologies
    .toSorted((a, b) => (a.assignmentTopic.topic < b.assignmentTopic.topic ? -1 : 1))
    .map((subtopology) => subtopology.stores.map(({ name }) => hashName(name)))
  const includesStores = stores.flat().length <= MAX_LISTED_STORES
  return {
    version: computeVersion(fingerprint, strategy),
    strategyName: strategy.name,
    mappingHash: includesStores ? computeHash(strategy.signature) : '',
    storeHashes: includesStores ? stores : [],
  }
}

/**
 * Whether `a` and `b` assign every input, and every store that both have, to the same owner. A hash collision between
 * store names can only cause a false negative.
 */
export function areTokensCompatible(a: MemberToken, b: MemberToken): boolean {
  if (a.version === b.version) return true
  if (a.mappingHash === '' || a.mappingHash !== b.mappingHash) return false
  return a.storeHashes.every((storesOfA, index) =>
    b.storeHashes.every(
      (storesOfB, otherIndex) => index === otherIndex || !storesOfA.some((store) => storesOfB.includes(store)),
    ),
  )
}

/** Encodes `identity` as the client id of a group member. */
export function formatMemberId(identity: MemberId): string {
  const { clientId, strategyName, mappingHash, storeHashes, statusKey, version, applicationServer = '' } = identity
  const storeList = storeHashes.map((hashes) => hashes.join('')).join('-')
  const suffix = identity.valueVersions === undefined ? '' : `@${identity.valueVersions}`
  return `${clientId}${suffix}+${strategyName}.${mappingHash}.${storeList}.${statusKey}~${version}~${applicationServer}`
}

/** The inverse of `formatMemberId`. Returns undefined if `memberClientId` has another format. */
export function parseMemberId(memberClientId: string): MemberId | undefined {
  const [
    ,
    clientId,
    valueVersions,
    strategyName,
    mappingHash = '',
    storeList = '',
    statusKey = '',
    version,
    applicationServer,
  ] = MEMBER_ID_PATTERN.exec(memberClientId) ?? []
  if (clientId === undefined || strategyName === undefined || version === undefined) return undefined
  return {
    clientId,
    valueVersions,
    version,
    strategyName,
    mappingHash,
    storeHashes: storeList.split('-').map((hashes) => hashes.match(new RegExp(`.{${STORE_HASH_LENGTH}}`, 'g')) ?? []),
    statusKey,
    applicationServer: applicationServer || undefined,
  }
}
