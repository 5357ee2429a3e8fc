// The program behind scripts/replay-java-cases.
import { statSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { type Failure, listCaseFiles, replayFile } from './replay-files.ts'

const USAGE = `usage: scripts/replay-java-cases [DIRECTORY]

Replays the behaviour of Java Kafka Streams recorded in DIRECTORY's *.jsonl files (default: tests/java).
Exits with 1 if a case fails, and with 2 if there is nothing to replay.`
const MAX_REASON_LINES = 30

function printFailure({ id, reason }: Failure): void {
  const lines = reason.trimEnd().split('\n')
  const printedLines = lines.length > MAX_REASON_LINES ? [...lines.slice(0, MAX_REASON_LINES), '...'] : lines
  console.log(`  FAIL ${id}: ${printedLines.join('\n      ')}`)
}

function reportUsageError(message: string): number {
  console.error(message)
  return 2
}

async function main(args: string[]): Promise<number> {
  if (args.includes('--help') || args.includes('-h')) {
    console.log(USAGE)
    return 0
  }
  if (args.length > 1) return reportUsageError(USAGE)
  const directory = args[0] ?? fileURLToPath(new URL('.', import.meta.url))
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    return reportUsageError(`${directory} is not a directory.`)
  const files = listCaseFiles(directory)
  if (files.length === 0)
    return reportUsageError(`${directory} contains no *.jsonl file. Run tests/java/generate to create them.`)

  let passedCount = 0
  let failedCount = 0
  for (const file of files) {
    const result = await replayFile(directory, file)
    console.log(`${file}: ${result.passed} of ${result.passed + result.failures.length} cases match`)
    result.failures.forEach(printFailure)
    passedCount += result.passed
    failedCount += result.failures.length
  }
  console.log(`${passedCount} passed, ${failedCount} failed`)
  return failedCount === 0 ? 0 : 1
}

process.exitCode = await main(process.argv.slice(2))
