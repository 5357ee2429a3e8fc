import { existsSync, readdirSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { readPage } from './markdown.ts'
import { ROOT, reportProblems } from './report.ts'
import { compileSamples } from './samples.ts'

const formatPath = (file: string): string => (file.startsWith(ROOT) ? relative(ROOT, file) : file)

function listProjectPages(): string[] {
  const listChildPaths = (directory: string): string[] =>
    readdirSync(join(ROOT, directory)).map((name) => join(directory, name))
  const docs = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' }).map((name) => join('docs', name))
  const readmes = ['packages', 'examples', 'tests']
    .flatMap(listChildPaths)
    .map((directory) => join(directory, 'README.md'))
  return ['README.md', 'CONTRIBUTING.md', 'bench/README.md', ...docs, ...readmes]
    .map((name) => join(ROOT, name))
    .filter((file) => file.endsWith('.md') && existsSync(file))
}

function getLinkError(file: string, link: string): string | undefined {
  if (/^([a-z][a-z+.-]*:|\/\/)/i.test(link)) return undefined
  const [path, anchor] = link.split('#').map(decodeURIComponent)
  const target = path ? resolve(dirname(file), path) : file
  if (!existsSync(target)) return 'there is no such file'
  return anchor && target.endsWith('.md') && !readPage(target).anchors.has(anchor)
    ? 'there is no such heading'
    : undefined
}

const files = process.argv.length > 2 ? process.argv.slice(2).map((file) => resolve(file)) : listProjectPages()
const pages = files.map((file) => ({ file, ...readPage(file) }))
const samples = pages.flatMap(({ file, samples }) => samples.map((sample) => ({ ...sample, file: formatPath(file) })))
const linkProblems = pages.flatMap(({ file, links }) =>
  links.flatMap(({ line, text }) => {
    const linkError = getLinkError(file, text)
    return linkError ? `${formatPath(file)}:${line}: links to ${text}, but ${linkError}` : []
  }),
)
reportProblems(`${pages.length} pages, ${samples.length} samples`, [...compileSamples(samples), ...linkProblems])
