import { InProcessCluster } from 'millrace/testkit'
import { expect, test } from 'vitest'
import { executeReset } from '../../packages/cli/src/cluster/reset.ts'
import { withSession } from '../../packages/cli/src/cluster/session.ts'
import { readStatus } from '../../packages/cli/src/cluster/status.ts'
import { buildCopyTopology } from '../runtime/fixture.ts'

test('status shows a group of another protocol as running, and reset refuses it', async () => {
  const cluster = new InProcessCluster()
  cluster.createTopic('in')
  cluster.createTopic('app-counts-changelog')
  cluster.setGroupProtocol('app', 'streams')
  await withSession({ applicationId: 'app', ports: cluster.connect() }, async (session) => {
    const status = await readStatus(session, buildCopyTopology().describe({ applicationId: 'app' }))
    expect(status).toMatchObject({ state: 'stable', otherProtocol: 'streams' })
    await expect(executeReset(session, { moves: [], deletions: ['app-counts-changelog'] })).rejects.toMatchObject({
      code: 'APPLICATION_RUNNING',
      message: expect.stringContaining('streams'),
    })
  })
  expect(cluster.topics().has('app-counts-changelog')).toBe(true)
})
