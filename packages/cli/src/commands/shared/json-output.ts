// The keys in this file are the command's JSON output format, which users' scripts parse. They are independent of the
// field names of the encoded types: never spread a typed value into the output, and never rename a key.

import type { ResetPlan } from '../../cluster/reset.ts'
import { getWatermark, type Status, type TaskStatus } from '../../cluster/status.ts'
import type { Throughput } from '../../cluster/throughput.ts'
import type { Upgrade } from '../../diff/compare.ts'
import type { Failure } from '../../records/dead-letter.ts'
import type { OutputItem } from '../../records/listing.ts'

/** Encodes the output of `status`. */
export function encodeStatus(status: Status): OutputItem {
  return {
    applicationId: status.applicationId,
    state: status.state,
    otherProtocol: status.otherProtocol,
    lag: status.lag,
    instances: status.instances.map((instance) => ({
      memberId: instance.memberId,
      clientId: instance.clientId,
      host: instance.host,
      applicationServer: instance.applicationServer,
      topology: instance.topology,
      zone: instance.zone,
    })),
    tasks: status.tasks.map(encodeTask),
    missingTopics: status.missingTopics,
  }
}

/** Encodes one line of `status --watch`. `tasks` replaces the tasks of `status`. */
export function encodeStatusSample(
  isoTime: string,
  status: Status,
  tasks: readonly (TaskStatus & Throughput)[],
): OutputItem {
  return {
    time: isoTime,
    ...encodeStatus(status),
    tasks: tasks.map((task) => ({ ...encodeTask(task), rate: task.rate, catchUpSeconds: task.catchUpSeconds })),
  }
}

function encodeTask(task: TaskStatus): OutputItem {
  const { timeMs, blockedBy } = getWatermark(task) ?? {}
  return {
    id: task.id,
    owner: task.owner,
    lag: task.lag,
    watermark: timeMs === undefined ? undefined : { timeMs, blockedBy: blockedBy && { ...blockedBy } },
    inputs: task.inputs.map((input) => ({
      topic: input.topic,
      partition: input.partition,
      committed: input.committed,
      end: input.end,
      lag: input.lag,
    })),
    standbys: task.standbys?.map((standby) => ({ instance: standby.instance, warm: standby.warm, lag: standby.lag })),
  }
}

/** Encodes the output of `reset`. */
export function encodeResetPlan(plan: ResetPlan, isExecuted: boolean): OutputItem {
  return {
    moves: plan.moves.map((move) => ({
      topic: move.topic,
      partition: move.partition,
      from: move.from,
      offset: move.offset,
      target: move.target,
      ...(move.maxSkipped !== undefined && { maxSkipped: move.maxSkipped, maxRepeated: move.maxRepeated }),
    })),
    deletions: plan.deletions,
    stores: plan.stores.map((store) => ({ name: store.name, fate: store.outcome, dataLoss: store.dataLoss })),
    lookalikes: plan.unreferencedTopics,
    missingTopics: plan.missingTopics,
    ...(plan.grownTables.length > 0 && { grownTables: plan.grownTables }),
    executed: isExecuted,
  }
}

/** Encodes the output of `diff`. */
export function encodeUpgrade(upgrade: Upgrade): OutputItem {
  return {
    verdict: upgrade.verdict,
    findings: upgrade.findings.map((finding) => ({
      verdict: finding.verdict,
      change: finding.change,
      effect: finding.effect,
    })),
  }
}

/** Encodes the fields that `dlq list` and `dlq replay` print before those of the record. */
export function encodeDeadLetter(deadLetterId: string, replayState: string, failure: Failure): OutputItem {
  const { origin } = failure
  return {
    id: deadLetterId,
    state: replayState,
    node: failure.node,
    store: failure.store,
    code: failure.code,
    error: failure.error,
    origin: origin && { topic: origin.topic, partition: origin.partition, offset: origin.offset },
  }
}
