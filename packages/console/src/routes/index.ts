import type { DataSource } from '../model/data-source.ts'
import type { Routes } from '../server/route.ts'
import { createActivityRoutes } from './activity.ts'
import { createStoreRoutes } from './stores.ts'
import { createTopicRoutes } from './topics.ts'

/** Creates the routes that read an application. `getSource` is called for each request, so the source can be replaced. */
export function createReadRoutes(getSource: () => DataSource): Routes {
  return { ...createActivityRoutes(getSource), ...createStoreRoutes(getSource), ...createTopicRoutes(getSource) }
}
