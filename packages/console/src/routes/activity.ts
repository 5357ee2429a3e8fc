import type { DataSource } from '../model/data-source.ts'
import type { Routes } from '../server/route.ts'

/** Creates the routes of the topology, its tasks and their figures. */
export function createActivityRoutes(getSource: () => DataSource): Routes {
  return {
    'GET /api/application': () => getSource().getApplication(),
    'GET /api/activity': () => getSource().getActivity(),
    'GET /api/tasks': () => getSource().listTasks(),
    'GET /api/hot-keys': () => getSource().listHotKeys(),
  }
}
