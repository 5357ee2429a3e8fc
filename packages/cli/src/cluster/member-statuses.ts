import { decodeMemberStatus, getStatusTopicName, type MemberStatus, STATUS_TAIL_RECORD_COUNT } from '#core/internal'
import type { Session } from './session.ts'

/** The latest status of each member, by the key in its id. The status topic must exist. */
export async function readMemberStatuses(session: Session): Promise<Map<string, MemberStatus>> {
  const { admin, applicationId } = session
  const statusPartition = { topic: getStatusTopicName(applicationId), partition: 0 }
  const [[start], [end]] = await Promise.all([
    admin.startOffsets([statusPartition]),
    admin.endOffsets([statusPartition]),
  ])
  const statuses = new Map<string, MemberStatus>()
  const range = { ...statusPartition, start: Math.max(start!, end! - STATUS_TAIL_RECORD_COUNT), end: end! }
  for await (const { records } of await session.openCursor([range])) {
    for (const { key, status } of records.flatMap((record) => decodeMemberStatus(record) ?? [])) {
      statuses.set(key, status)
    }
  }
  return statuses
}
