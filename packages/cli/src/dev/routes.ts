import { basename } from 'node:path'
import {
  type ApplicationView,
  createReadRoutes,
  HttpError,
  type RecordForm,
  type Route,
  type RouteRequest,
  type Routes,
} from '#console'
import { decodeText } from '../input/text-file.ts'
import type { DevSession } from './dev-session.ts'

const MAX_BODY_MIB = 32
const MAX_ADVANCE_MS = 100 * 365 * 86_400_000
const WORKER_ROUTES = ['GET /api/dev/steps', 'GET /api/dev/outputs', 'GET /api/dev/trace', 'GET /api/dev/test']

async function readBody({ message }: RouteRequest): Promise<Buffer> {
  const chunks: Buffer[] = []
  let byteCount = 0
  // A browser reads the response only after it has sent the whole body.
  for await (const chunk of message) {
    byteCount += chunk.length
    if (byteCount <= MAX_BODY_MIB * 2 ** 20) chunks.push(chunk)
  }
  if (byteCount > MAX_BODY_MIB * 2 ** 20)
    throw new HttpError(413, `The file or record is larger than ${MAX_BODY_MIB} MiB.`)
  return Buffer.concat(chunks)
}

async function readForm(request: RouteRequest): Promise<RecordForm> {
  const fields = new URLSearchParams((await readBody(request)).toString())
  const getField = (name: keyof RecordForm): string => fields.get(name) ?? ''
  const [key, value] = [getField('key'), getField('value')]
  return { topic: getField('topic'), key, value, timestamp: getField('timestamp'), headers: getField('headers') }
}

/** Creates the console's routes. Those that read the application are served by the module's process. */
export function createDevRoutes(session: DevSession): Routes {
  const createWorkerRoute =
    (route: string): Route =>
    (request) =>
      session.withWorker((worker) =>
        worker.call('callRoute', route, URL.parse(request.message.url!, 'http://localhost')!.search),
      )
  const workerRoutes = [...Object.keys(createReadRoutes(undefined as never)), ...WORKER_ROUTES]
  // The page needs an application even while the module does not load, to show the error.
  let application: ApplicationView = {
    applicationId: basename(session.getStatus().modulePath),
    command: 'dev',
    graph: { groups: [], vertices: [], edges: [] },
    stores: [],
    deadLetterTopic: undefined,
  }
  return {
    ...Object.fromEntries(workerRoutes.map((route) => [route, createWorkerRoute(route)])),
    'GET /api/application': async (request) => {
      if (['running', 'stopped'].includes(session.getStatus().state))
        application = (await createWorkerRoute('GET /api/application')(request)) as ApplicationView
      return application
    },
    'GET /api/dev/status': () => session.getStatus(),
    'POST /api/dev/record': async (request) => session.sendForm(await readForm(request)),
    'POST /api/dev/file': async (request) => {
      const name = request.requireText('name')
      return session.sendFile(name, decodeText(name, await readBody(request)), request.getText('topic'))
    },
    'POST /api/dev/clock': (request) => {
      const durationMs = request.getInteger('durationMs')
      if (!durationMs || durationMs > MAX_ADVANCE_MS)
        throw new HttpError(400, 'The duration must be from 1 ms to 100 years.')
      return session.advanceClock(durationMs)
    },
    'DELETE /api/dev/steps': (request) => session.removeSteps(request.getInteger('step')),
  }
}
