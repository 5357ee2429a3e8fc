import { expect } from 'vitest'
import { describeBroker, topics } from '../support/broker.ts'
import { appTest } from './application.ts'

describeBroker('an input that grows from 4 to 8 partitions under load', () => {
  appTest("keeps the application's 4 tasks, and each key's count and order", async ({ app }) => {
    await app.createTopics(4)
    const instance = await app.start()
    await instance.waitForTasks(4)
    await app.produceInput(2000)
    await app.waitForCommit()
    for (let batch = 0; batch < 6; batch++) {
      await app.produceInput(2000)
      if (batch === 2) await topics.addPartitions(app.input, 8)
    }
    expect(await app.readResults()).toEqual(app.expected)
    await app.waitForCommit()
    const offsets = await topics.fetchCommittedOffsets(app.id, app.input)
    expect(offsets.map((offset) => offset > 0)).toEqual(Array(8).fill(true))
    await instance.waitForTasks(4)
  })
})
