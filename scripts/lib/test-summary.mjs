// The last step of scripts/test: lists skipped tests, prints "N passed, N failed", and sets the exit code.
import { existsSync, readFileSync } from 'node:fs'
import { relative } from 'node:path'

const [resultsFile, vitestStatus, replayStatus, ...skipReasons] = process.argv.slice(2)
const files = existsSync(resultsFile) ? JSON.parse(readFileSync(resultsFile, 'utf8')).testResults : []
const countTests = (file, ...statuses) => file.assertionResults.filter(({ status }) => statuses.includes(status)).length
const sumOverFiles = (getCount) => files.reduce((sum, file) => sum + getCount(file), 0)
const countSkipped = (file) => file.assertionResults.length - countTests(file, 'passed', 'failed')

let passed = sumOverFiles((file) => countTests(file, 'passed'))
// A load error, a setup failure or a runner crash reports no failed test, so each counts as one failure.
let failed = sumOverFiles((file) => Math.max(countTests(file, 'failed'), file.status === 'failed' ? 1 : 0))
if (vitestStatus !== '0') failed = Math.max(failed, 1)
if (replayStatus === '0') passed++
else if (replayStatus !== '') failed++

const skipped = sumOverFiles(countSkipped)
if (skipped > 0) {
  const separator = '!'.repeat(80)
  const fileLines = files
    .filter((file) => countSkipped(file) > 0)
    .map((file) => `  ${countSkipped(file)} in ${relative('.', file.name)}`)
  const reasons =
    skipReasons.length > 0 ? skipReasons : ['They are filtered out, marked as skipped, or their set-up failed.']
  const ciNotice = process.env.CI ? ['CI is set, so they count as failed.'] : []
  console.log(
    ['', separator, `${skipped} TESTS WERE SKIPPED:`, ...fileLines, ...reasons, ...ciNotice, separator].join('\n'),
  )
  if (process.env.CI) failed += skipped
}

console.log(`${passed} passed, ${failed} failed`)
process.exitCode = failed > 0 ? 1 : 0
