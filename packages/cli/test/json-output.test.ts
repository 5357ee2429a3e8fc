import { expect, it } from 'vitest'
import {
  encodeDeadLetter,
  encodeResetPlan,
  encodeStatus,
  encodeStatusSample,
  encodeUpgrade,
} from '../src/commands/shared/json-output.ts'
import { computeDeadLetterId } from '../src/records/dead-letter.ts'
import { formatJsonLine } from '../src/records/listing.ts'

// The expected strings are the formats of release 0.2.0. A rename must not change them.

const origin = { topic: 'in', partition: 1, offset: 7 }
const task = {
  id: '0_0',
  owner: 'm',
  lag: 2,
  inputs: [{ topic: 'in', committed: null, end: 2, lag: 2 }],
  standbys: [{ instance: 'n', warm: true, lag: 0 }],
}
const status = {
  applicationId: 'app',
  state: 'stable',
  lag: 2,
  instances: [{ memberId: 'm', clientId: 'c', host: 'h', applicationServer: null, topology: 'same', zone: 'z' }],
  tasks: [task],
  missingTopics: ['absent'],
}
const STATUS_FIELDS =
  '"applicationId":"app","state":"stable","lag":2,"instances":[{"memberId":"m","clientId":"c","host":"h",' +
  '"applicationServer":null,"topology":"same","zone":"z"}],"tasks":[{"id":"0_0","owner":"m","lag":2,' +
  '"inputs":[{"topic":"in","committed":null,"end":2,"lag":2}],"standbys":[{"instance":"n","warm":true,"lag":0}]'

it('encodes status', () => {
  expect(formatJsonLine(encodeStatus(status))).toBe(`{${STATUS_FIELDS}}],"missingTopics":["absent"]}`)
})

it('encodes status --watch', () => {
  expect(formatJsonLine(encodeStatusSample('T', status, [{ ...task, rate: 1.5, catchUpSeconds: null }]))).toBe(
    `{"time":"T",${STATUS_FIELDS},"rate":1.5,"catchUpSeconds":null}],"missingTopics":["absent"]}`,
  )
})

it('encodes reset', () => {
  const plan = {
    moves: [{ ...origin, from: 9, target: 'earliest' }],
    deletions: ['a'],
    repartitionPartitions: [{ topic: 'a', partition: 0 }],
    stores: [{ name: 's', outcome: 'rebuilt' }],
    unreferencedTopics: ['b'],
    missingTopics: ['c'],
    grownTables: ['d'],
  }
  expect(formatJsonLine(encodeResetPlan(plan, false))).toBe(
    '{"moves":[{"topic":"in","partition":1,"from":9,"offset":7,"target":"earliest"}],"deletions":["a"],' +
      '"stores":[{"name":"s","fate":"rebuilt"}],"lookalikes":["b"],"missingTopics":["c"],"grownTables":["d"],"executed":false}',
  )
})

it('encodes diff', () => {
  const upgrade = { verdict: 'safe', findings: [{ verdict: 'safe', change: 'A.', effect: 'B.' }] }
  expect(formatJsonLine(encodeUpgrade(upgrade))).toBe(
    '{"verdict":"safe","findings":[{"verdict":"safe","change":"A.","effect":"B."}]}',
  )
})

it('encodes a dead letter', () => {
  const failure = { node: 'n', store: 's', code: 'C', error: 'E', origin, isTruncated: true }
  expect(formatJsonLine(encodeDeadLetter('0:3', 'cut', failure))).toBe(
    '{"id":"0:3","state":"cut","node":"n","store":"s","code":"C","error":"E",' +
      '"origin":{"topic":"in","partition":1,"offset":7}}',
  )
})

it('encodes the key that the replays topic stores', () => {
  expect(computeDeadLetterId({ key: null, value: Buffer.from('v') }, origin)).toBe('in:1:7:e5792b6e35d1ac3f')
})
