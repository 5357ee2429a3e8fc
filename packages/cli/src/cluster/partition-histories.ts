import { decodePartitionHistories, type PartitionHistories } from '#core/internal'
import { readAccessibleMetadataEntries } from './metadata-entries.ts'
import type { Session } from './session.ts'

/** Reads the recorded partition counts of the application's inputs. They are empty if the metadata topic is inaccessible. */
export async function readPartitionHistories(session: Session): Promise<PartitionHistories> {
  return decodePartitionHistories(await readAccessibleMetadataEntries(session))
}
