import { expect, test } from 'vitest'
import { decodeMemberStatus, encodeMemberStatus } from '../../src/runtime/group/member-status.ts'

const decodeJson = (json) => decodeMemberStatus({ key: Buffer.from('key'), value: Buffer.from(json) })

test.each([
  [
    '{"zone":"a","replicas":1,"warmups":2,"copies":[{"seat":0,"state":"warm","lag":7},{"seat":3,"state":"closed"}],"empty":[4],"isAwaitingReturn":true,"isGone":false}',
    {
      zone: 'a',
      numStandbyReplicas: 1,
      maxWarmupReplicas: 2,
      replicas: [
        { slot: 0, state: 'warm', lag: 7 },
        { slot: 3, state: 'closed' },
      ],
      emptySlots: [4],
      isAwaitingRejoin: true,
      hasLeftPermanently: false,
    },
  ],
  [
    '{"replicas":0,"warmups":1,"copies":[],"empty":[],"isAwaitingReturn":false,"isGone":true}',
    {
      numStandbyReplicas: 0,
      maxWarmupReplicas: 1,
      replicas: [],
      emptySlots: [],
      isAwaitingRejoin: false,
      hasLeftPermanently: true,
    },
  ],
])('encodes and decodes the JSON of release 0.2.0: %s', (json, status) => {
  expect(encodeMemberStatus(status).toString()).toBe(json)
  expect(decodeJson(json)).toEqual({ key: 'key', status })
})

test.each([
  '',
  'null',
  '{"replicas":-1,"warmups":1,"copies":[],"empty":[]}',
  '{"replicas":1,"warmups":1,"copies":[null],"empty":[]}',
  '{"replicas":1,"warmups":1,"copies":[{"seat":0,"state":"hot"}],"empty":[]}',
])('ignores the invalid value %j', (json) => {
  expect(decodeJson(json)).toBeUndefined()
})
