import type { JSX } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { ExportedTest } from '../../src/model/dev.ts'
import { Card, ScreenLayout } from '../components/layout.tsx'
import { ResourceView } from '../components/states.tsx'
import { useVersionedResource } from './requests.ts'

const MAX_PREVIEW_CHARACTERS = 200_000

/** The steps and their outputs as a test. */
export function ExportScreen({ version }: { version: number }): JSX.Element {
  const resource = useVersionedResource<ExportedTest>('/api/dev/test', {}, version)
  return (
    <ScreenLayout
      title="Export as a test"
      parent={{ title: 'Records', path: '/records' }}
      description={
        <>
          It sends the same records to the test driver, and expects the same outputs. Save it next to the module, and
          run <code>node --test</code>.
        </>
      }
    >
      <ResourceView resource={resource}>{(test) => <TestCard test={test} />}</ResourceView>
    </ScreenLayout>
  )
}

function TestCard({ test: { fileName, source } }: { test: ExportedTest }): JSX.Element {
  const [url, setUrl] = useState<string>()
  useEffect(() => {
    const objectUrl = URL.createObjectURL(new Blob([source], { type: 'application/octet-stream' }))
    setUrl(objectUrl)
    return () => URL.revokeObjectURL(objectUrl)
  }, [source])
  const toolbar = (
    <a class="button primary" href={url} download={fileName}>
      Download
    </a>
  )
  return (
    <Card title={fileName} toolbar={toolbar}>
      <pre class="source">
        {source.length > MAX_PREVIEW_CHARACTERS ? `${source.slice(0, MAX_PREVIEW_CHARACTERS)}…` : source}
      </pre>
    </Card>
  )
}
