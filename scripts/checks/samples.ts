import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempDisposableSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { TextFragment } from './markdown.ts'
import { ROOT } from './report.ts'

/** A TypeScript code block of a Markdown page. */
export interface Sample extends TextFragment {
  /** The page's path, as it appears in error messages. */
  readonly file: string
}

/**
 * Compiles the samples inside the checkout, where `millrace` resolves to the built package. Returns the compiler's
 * errors. Those in a sample start with `FILE:LINE`.
 */
export function compileSamples(samples: readonly Sample[]): string[] {
  if (samples.length === 0) return []
  mkdirSync(join(ROOT, '.cache'), { recursive: true })
  using directory = mkdtempDisposableSync(join(ROOT, '.cache', 'docs-'))
  for (const [index, { text }] of samples.entries()) writeFileSync(join(directory.path, `sample-${index}.ts`), text)
  const compilerOptions = { noEmit: true, declaration: false, noUnusedLocals: false, moduleDetection: 'force' }
  const config = { extends: join(ROOT, 'tsconfig.base.json'), compilerOptions, include: ['*.ts'] }
  writeFileSync(join(directory.path, 'tsconfig.json'), JSON.stringify(config))
  const tsc = join(ROOT, 'node_modules', 'typescript', 'bin', 'tsc')
  const result = spawnSync(process.execPath, [tsc, '--pretty', 'false'], { cwd: directory.path, encoding: 'utf8' })
  if (result.status === 0) return []
  const output = (result.stdout + result.stderr).replace(/^sample-(\d+)\.ts\((\d+),\d+\)/gm, (_, index, line) => {
    const sample = samples[Number(index)]!
    return `${sample.file}:${sample.line + Number(line) - 1}`
  })
  return (output.trim() || 'The compiler failed without a message.').split(/\n(?=\S)/)
}
