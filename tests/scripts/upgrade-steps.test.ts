import { expect, test } from 'vitest'
import { findUndeclaredChanges, parseUpgrade } from '../../scripts/checks/upgrade-steps.ts'

const CHANGELOG = `## 3
### Upgrade steps

- Rename a to b.
  <!-- breaks: docs/a.md:1 examples/a.test.ts -->
- <!-- breaks: docs/empty-step.md:1 -->

<!-- breaks: docs/no-step.md:1 -->

### Runtime

- A feature. <!-- breaks: docs/other-section.md:1 -->

## 2
Commit \`2222222\`.

### Upgrade steps

- An earlier step. <!-- breaks: docs/released.md:1 -->

## 1
Commit \`1111111\`.
`

test('only an upgrade step since the last release allows a break', () => {
  expect(parseUpgrade(CHANGELOG)).toEqual({
    releaseCommit: '2222222',
    breakingLocations: ['docs/a.md:1', 'examples/a.test.ts'],
  })
})

test('a changelog without a release commit is rejected', () => {
  expect(() => parseUpgrade('## 1')).toThrow('CHANGELOG.md has no line')
})

test('failures without an upgrade step and locations without a failure are reported', () => {
  expect(findUndeclaredChanges(['docs/a.md:1: error', 'docs/a.md:12: error'], parseUpgrade(CHANGELOG))).toEqual([
    'docs/a.md:12: error',
    'CHANGELOG.md: an upgrade step lists examples/a.test.ts, which does not fail.',
  ])
})
