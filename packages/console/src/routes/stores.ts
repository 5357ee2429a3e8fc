import type { DataSource } from '../model/data-source.ts'
import type { RouteRequest, Routes } from '../server/route.ts'

/** Creates the routes that read stores. */
export function createStoreRoutes(getSource: () => DataSource): Routes {
  return {
    'GET /api/store/partitions': (request) => getSource().listStorePartitions(request.requireText('name')),
    'GET /api/store/entries': (request) =>
      getSource().scanStore(
        request.requireText('name'),
        { partition: request.getInteger('partition'), cursor: request.getText('cursor') },
        request.signal,
      ),
    'GET /api/store/key': (request) => getSource().readKey(...parseKeyRequest(request)),
    'GET /api/store/history': (request) => getSource().readKeyHistory(...parseKeyRequest(request)),
  }
}

function parseKeyRequest(request: RouteRequest): Parameters<DataSource['readKey']> {
  return [request.requireText('name'), request.requireText('key'), request.getInteger('partition'), request.signal]
}
