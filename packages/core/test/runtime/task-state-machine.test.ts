import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { TaskStateMachine } from '../../src/runtime/tasks/task-state-machine.ts'

const PATHS_BY_STATE = {
  halted: [],
  dormant: ['dormant'],
  retrying: ['retrying'],
  restoring: ['restoring'],
  restored: ['restoring', 'restored'],
  running: ['restoring', 'restored', 'running'],
  closed: ['closed'],
}

function isLegal(from, to) {
  const stateMachine = new TaskStateMachine()
  for (const name of PATHS_BY_STATE[from]) stateMachine.transitionTo({ name })
  try {
    stateMachine.transitionTo({ name: to })
    return true
  } catch (error) {
    expect([error.code, stateMachine.state.name]).toEqual(['ASSERTION_FAILED', from])
    return false
  }
}

test('a task takes exactly the transitions in the diagram of the manual', () => {
  const page = readFileSync(new URL('../../../../docs/architecture.md', import.meta.url), 'utf8')
  const diagram = page.slice(page.indexOf('stateDiagram')).split('```')[0]
  const documented = Array.from(diagram.matchAll(/(\w+) --> (\w+)/g), ([, from, to]) => `${from} ${to}`)
  const names = Object.keys(PATHS_BY_STATE)
  const legal = names.flatMap((from) => names.filter((to) => isLegal(from, to)).map((to) => `${from} ${to}`))
  expect(legal.sort()).toEqual(documented.sort())
})
