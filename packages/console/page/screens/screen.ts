import type { ComponentType } from 'preact'
import type { Activity } from '../../src/model/activity.ts'
import type { ApplicationView } from '../../src/model/application.ts'
import type { Route } from '../router.ts'

/** What the shell passes to every screen. */
export interface ScreenProps {
  readonly application: ApplicationView
  /** Undefined until the first sample. */
  readonly activity: Activity | undefined
  readonly query: Route['query']
}

/** An entry of the navigation. */
export interface Screen {
  readonly path: string
  readonly title: string
  readonly Component: ComponentType<ScreenProps>
  /** Whether the screen reports the application's state itself, so that the shell omits its banners. */
  readonly showsOwnState?: boolean
  /** Default: every command has the screen. */
  readonly command?: ApplicationView['command']
}
