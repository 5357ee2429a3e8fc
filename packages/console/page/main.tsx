import { render } from 'preact'
import { saveToken } from './api.ts'
import { App } from './app.tsx'
import { applyTheme } from './components/theme-button.tsx'

saveToken()
// Opening a newly printed address in the same tab changes only the fragment.
addEventListener('hashchange', () => saveToken() && location.reload())
applyTheme()
render(<App />, document.body)
