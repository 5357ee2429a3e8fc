import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { expect, it, onTestFinished, vi } from 'vitest'
import { DevSession } from '../../packages/cli/src/dev/dev-session.ts'
import { createProject } from './dev-project.ts'

const createModule = (statement) => `
import { writeFileSync } from 'node:fs'
import { StreamsBuilder } from 'millrace/dsl'
import { Serdes } from 'millrace/serdes'

const builder = new StreamsBuilder()
builder.stream('in', Serdes.string, Serdes.string).peek(() => {
  writeFileSync(import.meta.dirname + '/started', '')
  ${statement}
}).to('out', Serdes.string, Serdes.string)
export const topology = builder.build()
`

it('reports a processor that never returns, and replays its record after a fix', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  vi.stubEnv('NODE_OPTIONS', '--conditions=millrace-source')
  onTestFinished(() => void vi.useRealTimers().unstubAllEnvs())
  const directory = createProject({ 'app.mjs': createModule('for (;;);') })
  const session = new DevSession(join(directory, 'app.mjs'), () => {})
  onTestFinished(() => session[Symbol.asyncDispose]())
  const sending = session.sendForm({ topic: 'in', key: 'a', value: 'b', timestamp: '', headers: '' })
  while (!existsSync(join(directory, 'started'))) await delay(10)
  while (session.getStatus().state !== 'invalid') {
    vi.advanceTimersByTime(1000)
    await delay(1)
  }
  await sending
  expect(session.getStatus().error).toContain('Check it for an endless loop')

  writeFileSync(join(directory, 'app.mjs'), createModule(''))
  while (session.getStatus().state !== 'running') await delay(10)
  const outputs = await session.withWorker((worker) => worker.call('callRoute', 'GET /api/dev/outputs', ''))
  expect(outputs.totalCount).toBe(1)
})
