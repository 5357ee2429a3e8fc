import { RecordsScreen } from '../dev/records.tsx'
import { DeadLettersScreen } from './dead-letters.tsx'
import { HotKeysScreen } from './hot-keys.tsx'
import type { Screen } from './screen.ts'
import { StoresScreen } from './stores.tsx'
import { TasksScreen } from './tasks.tsx'
import { TopicsScreen } from './topics.tsx'
import { TopologyScreen } from './topology.tsx'

/** The screens, in the order of the navigation. The first one of a command is its start screen. */
export const SCREENS: readonly Screen[] = [
  { path: '/records', title: 'Records', Component: RecordsScreen, command: 'dev', showsOwnState: true },
  { path: '/topology', title: 'Topology', Component: TopologyScreen },
  { path: '/tasks', title: 'Tasks', Component: TasksScreen },
  { path: '/stores', title: 'Stores', Component: StoresScreen },
  { path: '/topics', title: 'Topics', Component: TopicsScreen },
  { path: '/dead-letters', title: 'Dead letters', Component: DeadLettersScreen },
  { path: '/hot-keys', title: 'Hot keys', Component: HotKeysScreen },
]
