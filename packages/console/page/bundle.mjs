// Bundles the page. As a program, it writes the assets into assets/ of the directory that its argument names.
// Plain JavaScript, because it runs as part of `prepare`, possibly under node_modules, where Node.js strips no types.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { build } from 'esbuild'

/** Returns the license texts of the packages that contain `inputPaths`. */
function readLicenses(inputPaths) {
  const directories = new Set(inputPaths.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []))
  const readLicense = (directory) => readFileSync(join(import.meta.dirname, directory, 'LICENSE'), 'utf8')
  return [...directories].map((directory) => `${basename(directory)}\n\n${readLicense(directory)}`).join('\n\n')
}

/** Returns the text of each asset by its file name. */
export async function bundlePage() {
  const { outputFiles, metafile } = await build({
    absWorkingDir: import.meta.dirname,
    entryPoints: { app: 'main.tsx', style: 'styles/index.css', index: 'index.html', icon: 'icon.svg' },
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: 'assets',
    bundle: true,
    minify: true,
    format: 'esm',
    metafile: true,
    write: false,
  })
  return new Map([
    ...outputFiles.map(({ path, text }) => [basename(path), text]),
    ['licenses.txt', readLicenses(Object.keys(metafile.inputs))],
  ])
}

if (import.meta.main) {
  const assetDirectory = join(process.argv[2], 'assets')
  mkdirSync(assetDirectory, { recursive: true })
  for (const [name, text] of await bundlePage()) writeFileSync(join(assetDirectory, name), text)
}
